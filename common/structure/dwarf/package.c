/* By section 7.3.5 of DWARF 5, for little-endian files with addresses of 64 bits. */
#include "structure/dwarf/package.h"

#include "base/leb128.h"
#include "structure/dwarf/fields.h"

#include <dwarf.h>

bool dwarf_package_open(struct dwarf_package *package, const char *path, struct error *error) {
    static const char *const names[PACKAGE_SECTIONS] = {
        ".debug_info.dwo",     ".debug_abbrev.dwo", ".debug_str_offsets.dwo",
        ".debug_rnglists.dwo", ".debug_str.dwo",    ".debug_cu_index"};
    if (!elf_file_open(&package->file, path, error))
        return false;
    for (size_t i = 0; i < PACKAGE_SECTIONS; i++) {
        const struct elf_section *section = elf_file_section(&package->file, names[i]);
        if (section && section->header.sh_flags & SHF_COMPRESSED &&
            elf_compress(section->handle, 0, 0) < 0)
            continue;
        const Elf_Data *data = section ? elf_getdata(section->handle, NULL) : NULL;
        if (data && data->d_buf)
            package->sections[i] = (struct bytes){data->d_buf, data->d_size};
    }
    if (package->sections[PACKAGE_CU_INDEX].size && !elf_file_is_big_endian(&package->file) &&
        package->file.header.e_ident[EI_CLASS] == ELFCLASS64)
        return true;
    dwarf_package_close(package);
    return fail(error, "%s: not a package of split DWARF for a 64-bit, little-endian binary", path);
}

void dwarf_package_close(struct dwarf_package *package) {
    elf_file_close(&package->file);
    *package = (struct dwarf_package){0};
}

/* Nothing if the offset lies outside. */
static struct cursor cursor_from(struct bytes bytes, uint64_t offset) {
    struct cursor cursor = cursor_over(bytes);
    cursor_take(&cursor, offset, 1);
    return cursor.overrun ? (struct cursor){.overrun = true} : cursor;
}

static struct bytes bytes_from(struct bytes bytes, uint64_t offset) {
    struct cursor cursor = cursor_from(bytes, offset);
    return (struct bytes){cursor.at, cursor_left(&cursor)};
}

/* The row of the unit with that id, from 1, in an index's hash table; or 0. */
static uint32_t find_row(struct bytes ids, struct bytes rows, uint64_t id) {
    size_t slots = ids.size / 8;
    size_t slot = id & (slots - 1);
    for (size_t tries = 0; tries < slots; tries++) {
        uint32_t row = load_le32(rows.data + 4 * slot);
        if (row == 0 || load_le64(ids.data + 8 * slot) == id)
            return row;
        slot = (slot + (id >> 32 | 1)) & (slots - 1);
    }
    return 0;
}

static bool find_parts(const struct dwarf_package *package, uint64_t id, struct bytes *parts) {
    static const uint32_t column_ids[] = {1, 3, 6, 8}; /* by enum package_section */
    struct cursor index = cursor_over(package->sections[PACKAGE_CU_INDEX]);
    cursor_le32(&index); /* the version */
    uint64_t column_count = cursor_le32(&index);
    uint64_t unit_count = cursor_le32(&index);
    uint32_t slot_count = cursor_le32(&index);
    struct bytes ids = cursor_take(&index, slot_count, 8);
    struct bytes rows = cursor_take(&index, slot_count, 4);
    struct bytes columns = cursor_take(&index, column_count, 4);
    struct bytes offsets = cursor_take(&index, unit_count * column_count, 4);
    struct bytes sizes = cursor_take(&index, unit_count * column_count, 4);
    uint32_t row = index.overrun ? 0 : find_row(ids, rows, id);
    if (row == 0 || row > unit_count)
        return false;
    for (size_t column = 0; column < column_count; column++) {
        size_t cell = 4 * ((row - 1) * column_count + column);
        for (size_t i = 0; i < LENGTH(column_ids); i++) {
            if (load_le32(columns.data + 4 * column) != column_ids[i])
                continue;
            parts[i] = bytes_from(package->sections[i], load_le32(offsets.data + cell));
            parts[i].size = MIN(parts[i].size, load_le32(sizes.data + cell));
        }
    }
    return true;
}

enum {
    SHOWN_SECTIONS = 5
};

/* An ELF file whose sections, after the first two, are all one byte of its own header. */
static void add_frame(struct buffer *image) {
    static const char names[] =
        "\0.debug_info\0.debug_abbrev\0.debug_str_offsets\0.debug_str\0.debug_addr";
    Elf64_Shdr sections[2 + SHOWN_SECTIONS] = {{0}};
    Elf64_Ehdr header = {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                         .e_version = EV_CURRENT,
                         .e_shoff = sizeof header,
                         .e_ehsize = sizeof header,
                         .e_shentsize = sizeof *sections,
                         .e_shnum = LENGTH(sections),
                         .e_shstrndx = 1};
    sections[1] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                               .sh_offset = sizeof header + sizeof sections,
                               .sh_size = sizeof names};
    for (size_t i = 2, name = 1; i < LENGTH(sections); i++, name += strlen(names + name) + 1)
        sections[i] = (Elf64_Shdr){(Elf64_Word)name, SHT_PROGBITS, .sh_size = 1};
    buffer_add(image, &header, sizeof header);
    buffer_add(image, sections, sizeof sections);
    buffer_add(image, names, sizeof names);
}

static bool show_to_libdw(struct packaged_unit *unit, const struct bytes shown[SHOWN_SECTIONS]) {
    struct buffer image = {0};
    struct error ignored;
    add_frame(&image);
    bool done = elf_file_open_memory(&unit->file, "", &image, &ignored);
    array_free(&image);
    for (size_t i = 0; done && i < SHOWN_SECTIONS; i++)
        done = elf_section_show(&unit->file.sections.items[1 + i], shown[i]);
    unit->dwarf = done ? dwarf_begin_elf(unit->file.elf, DWARF_C_READ, NULL) : NULL;
    Dwarf_Off next;
    size_t header_size;
    return unit->dwarf &&
           dwarf_next_unit(unit->dwarf, 0, &next, &header_size, &unit->version, NULL, NULL,
                           &unit->offset_size, NULL, NULL) == 0 &&
           dwarf_offdie(unit->dwarf, header_size, &unit->top);
}

/* libdw would check the offset against a section. */
static uint64_t offset_attribute(Dwarf_Die *die, unsigned name, uint8_t size) {
    Dwarf_Attribute attribute;
    if (!dwarf_attr(die, name, &attribute) || attribute.form != DW_FORM_sec_offset)
        return 0;
    return size == 8 ? load_le64(attribute.valp) : load_le32(attribute.valp);
}

bool packaged_unit_open(struct packaged_unit *unit, const struct dwarf_package *package,
                        Dwarf_Die *skeleton, struct bytes addresses, struct bytes ranges) {
    struct bytes parts[PACKAGE_SECTIONS] = {{0}};
    Dwarf_Half version;
    uint64_t id;
    uint8_t size;
    if (dwarf_cu_info(skeleton->cu, &version, NULL, NULL, NULL, &id, NULL, &size) != 0 ||
        !find_parts(package, id, parts))
        return false;
    unsigned base = version < 5 ? DW_AT_GNU_addr_base : DW_AT_addr_base;
    *unit = (struct packaged_unit){
        .addresses = bytes_from(addresses, offset_attribute(skeleton, base, size)),
        .range_lists =
            version < 5
                ? bytes_from(ranges, offset_attribute(skeleton, DW_AT_GNU_ranges_base, size))
                : parts[PACKAGE_RNGLISTS]};
    dwarf_lowpc(skeleton, &unit->base_address);
    const struct bytes shown[SHOWN_SECTIONS] = {parts[PACKAGE_INFO], parts[PACKAGE_ABBREV],
                                                parts[PACKAGE_STR_OFFSETS],
                                                package->sections[PACKAGE_STR], unit->addresses};
    if (show_to_libdw(unit, shown))
        return true;
    packaged_unit_close(unit);
    return false;
}

void packaged_unit_close(struct packaged_unit *unit) {
    dwarf_end(unit->dwarf);
    elf_file_close(&unit->file);
}

static struct cursor start_of_list(const struct packaged_unit *unit, Dwarf_Die *die,
                                   const Dwarf_Attribute *attribute) {
    if (attribute->form != DW_FORM_rnglistx)
        return cursor_from(unit->range_lists,
                           offset_attribute(die, DW_AT_ranges, unit->offset_size));
    const uint64_t header_size = unit->offset_size == 8 ? 20 : 12;
    const Elf_Data *entries = elf_getdata(unit->file.sections.items[1].handle, NULL);
    struct cursor number = cursor_from((struct bytes){entries->d_buf, entries->d_size},
                                       (uint64_t)(attribute->valp - (uint8_t *)entries->d_buf));
    struct cursor offsets = cursor_from(unit->range_lists, header_size);
    cursor_take(&offsets, cursor_uleb128(&number), unit->offset_size);
    uint64_t offset = cursor_integer(&offsets, unit->offset_size, false);
    return offsets.overrun ? offsets : cursor_from(unit->range_lists, header_size + offset);
}

static uint64_t take_indexed_address(const struct packaged_unit *unit, struct cursor *list) {
    struct cursor addresses = cursor_over(unit->addresses);
    cursor_take(&addresses, cursor_uleb128(list), 8);
    uint64_t address = cursor_le64(&addresses);
    list->overrun |= addresses.overrun;
    return address;
}

/* These two give the kind of entry as DWARF 5 has it, and may leave the range empty. */
static unsigned take_old_range(struct cursor *list, Dwarf_Addr *base, Dwarf_Addr *start,
                               Dwarf_Addr *end) {
    uint64_t first = cursor_le64(list);
    uint64_t second = cursor_le64(list);
    if (first == UINT64_MAX) {
        *base = second;
        return DW_RLE_base_address;
    }
    *start = *base + first;
    *end = *base + second;
    return first || second ? DW_RLE_offset_pair : DW_RLE_end_of_list;
}

static unsigned take_range(const struct packaged_unit *unit, struct cursor *list, Dwarf_Addr *base,
                           Dwarf_Addr *start, Dwarf_Addr *end) {
    unsigned kind = cursor_u8(list);
    switch (kind) {
    case DW_RLE_base_addressx:
        *base = take_indexed_address(unit, list);
        break;
    case DW_RLE_startx_endx:
        *start = take_indexed_address(unit, list);
        *end = take_indexed_address(unit, list);
        break;
    case DW_RLE_startx_length:
        *start = take_indexed_address(unit, list);
        *end = *start + cursor_uleb128(list);
        break;
    case DW_RLE_offset_pair:
        *start = *base + cursor_uleb128(list);
        *end = *base + cursor_uleb128(list);
        break;
    default: /* the others need relocations, which a split unit cannot have */
        list->overrun |= kind != DW_RLE_end_of_list;
    }
    return kind;
}

ptrdiff_t packaged_unit_ranges(const struct packaged_unit *unit, Dwarf_Die *die, ptrdiff_t next,
                               Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end) {
    Dwarf_Attribute attribute;
    if (!dwarf_attr(die, DW_AT_ranges, &attribute))
        return dwarf_ranges(die, next, base, start, end);
    struct cursor list = next ? cursor_from(unit->range_lists, (uint64_t)next)
                              : start_of_list(unit, die, &attribute);
    if (next == 0)
        *base = unit->base_address;
    *start = *end = 0;
    unsigned kind = unit->version < 5 ? take_old_range(&list, base, start, end)
                                      : take_range(unit, &list, base, start, end);
    if (list.overrun)
        return -1;
    return kind == DW_RLE_end_of_list ? 0 : list.at - unit->range_lists.data;
}
