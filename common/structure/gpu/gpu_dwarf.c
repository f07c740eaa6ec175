/* The DWARF of AMD and Intel is a CPU's. That of a cubin must be relocated, its units list no
 * addresses, and with -lineinfo it is only line tables. */
#include "structure/gpu/gpu_dwarf.h"

#include "structure/dwarf/fields.h"
#include "structure/gpu/makers.h"

#include <dwarf.h>

static void relocate(const struct gpu_binary *binary, const struct elf_section *relocations,
                     uint8_t *contents, size_t size) {
    enum {
        R_CUDA_32 = 1,
        R_CUDA_64,
        R_CUDA_G32,
        R_CUDA_G64
    };
    bool has_addends = relocations->header.sh_type == SHT_RELA;
    GElf_Rela entry;
    for (size_t i = 0; gpu_read_relocation(relocations, i, &entry); i++) {
        uint64_t type = GELF_R_TYPE(entry.r_info);
        size_t width = type == R_CUDA_64 || type == R_CUDA_G64 ? 8 : 4;
        if (type < R_CUDA_32 || type > R_CUDA_G64 || size < width || entry.r_offset > size - width)
            continue;
        uint8_t *place = contents + entry.r_offset;
        uint64_t value =
            gpu_symbol_address(binary, GELF_R_SYM(entry.r_info)) + (uint64_t)entry.r_addend;
        if (width == 8)
            store_le64(place, value + (has_addends ? 0 : load_le64(place)));
        else
            store_le32(place, (uint32_t)value + (has_addends ? 0 : load_le32(place)));
    }
}

/* libdw is shown a relocated copy in the same way as a section that has been decompressed. */
static void add_relocated_copy(struct dwarf_file *dwarf, const struct gpu_binary *binary,
                               const char *name) {
    const struct elf_section *section = elf_file_section(&binary->file, name);
    if (!section || !section->bytes.size || section->header.sh_flags & SHF_COMPRESSED)
        return;
    size_t size = section->bytes.size;
    uint8_t *copy = memcpy(allocate(size, 1), section->bytes.data, size);
    for (size_t i = 0; i < binary->file.sections.count; i++) {
        const struct elf_section *relocations = &binary->file.sections.items[i];
        if (gpu_section(binary, relocations->header.sh_info) == section)
            relocate(binary, relocations, copy, size);
    }
    array_push(&dwarf->packed,
               (struct packed_section){section, .header.ch_size = size, .plain = copy});
}

/* Those of code that was compiled with -G. Notes the offsets of their line tables. */
static bool read_cubin_units(struct debug_info *info, const struct wanted_functions *wanted,
                             struct source_files *files, struct id_map *line_tables) {
    Dwarf *dwarf = dwarf_file_of_worker(&info->own, 0);
    bool is_sound = true;
    Dwarf_Off next;
    size_t header_size;
    int status = 0;
    for (Dwarf_Off offset = 0; is_sound && info->entries.size; offset = next) {
        status = dwarf_nextcu(dwarf, offset, &next, &header_size, NULL, NULL, NULL);
        if (status != 0)
            break;
        Dwarf_Die die;
        Dwarf_Attribute attribute;
        Dwarf_Word lines;
        if (!dwarf_offdie(dwarf, offset + header_size, &die))
            return false;
        if (dwarf_formudata(dwarf_attr(&die, DW_AT_stmt_list, &attribute), &lines) != 0 ||
            id_map_get(line_tables, lines))
            continue;
        *id_map_place(line_tables, lines) = 1;
        struct debug_unit unit = {offset, .wanted = *wanted};
        debug_info_read_unit(info, &unit, 0, files);
        is_sound = !unit.is_damaged;
    }
    return is_sound && status >= 0;
}

/* nvlink 13.0 can leave the base of every table's names at 0. They then follow each other. */
static bool read_other_line_tables(struct debug_info *info, const struct wanted_functions *wanted,
                                   struct source_files *files, struct id_map *line_tables) {
    struct line_sections *sections = &info->line_sections;
    struct cursor rest = cursor_over(sections->lines);
    uint64_t names_end = 0;
    bool is_sound = true;
    while (is_sound && cursor_left(&rest)) {
        uint64_t offset = sections->lines.size - cursor_left(&rest);
        uint8_t offset_size;
        struct cursor unit = take_contribution(&rest, false, &offset_size);
        is_sound = !rest.overrun;
        if (!cursor_left(&unit) || id_map_get(line_tables, offset))
            continue;
        struct line_table table;
        is_sound = line_table_open(&table, sections, offset, NULL, files);
        if (!table.names_base)
            table.names_base = names_end;
        is_sound = is_sound && line_table_read(&table, info->code, wanted);
        names_end = MAX(names_end, table.names_end);
        line_table_free(&table);
    }
    return is_sound;
}

static bool read_cubin(struct debug_info *info, const struct gpu_binary *binary,
                       const struct wanted_functions *wanted, struct source_files *files) {
    static const char *const relocated[] = {".debug_line", ".debug_info", ".debug_ranges"};
    for (size_t i = 0; i < LENGTH(relocated); i++)
        add_relocated_copy(&info->own, binary, relocated[i]);
    struct error ignored;
    if (!debug_info_find_units(info, &(struct wanted_functions){0}, 0, &ignored))
        return false;
    info->line_sections.has_inlined_calls = true;
    struct id_map line_tables = {0};
    bool is_sound = read_cubin_units(info, wanted, files, &line_tables) &&
                    read_other_line_tables(info, wanted, files, &line_tables);
    id_map_free(&line_tables);
    return is_sound;
}

bool gpu_dwarf_read(struct debug_info *info, const struct gpu_binary *binary,
                    const struct wanted_functions *wanted, struct source_files *files) {
    const struct elf_section *lines = elf_file_section(&binary->file, ".debug_line");
    if (!lines || !lines->header.sh_size)
        return true;
    info->code = &binary->file.code;
    dwarf_file_prepare(&info->own, &binary->file, 1);
    for (size_t i = 0; i < info->own.packed.count; i++)
        packed_section_unpack(&info->own.packed.items[i]);
    if (binary->maker == GPU_NVIDIA)
        return read_cubin(info, binary, wanted, files);
    struct error ignored;
    bool is_sound = debug_info_find_units(info, wanted, 0, &ignored) && !info->is_damaged;
    for (size_t i = 0; i < info->units.count; i++) {
        debug_info_read_unit(info, &info->units.items[i], 0, files);
        is_sound &= !info->units.items[i].is_damaged;
    }
    return is_sound;
}
