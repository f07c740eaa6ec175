/* The layout is that of the Linux Standard Base, "Exception Frames". libdw reads it only to unwind,
 * and tells neither the bounds of an entry nor its exception table. */
#include "structure/elf/unwind_table.h"

#include "base/leb128.h"

#include <dwarf.h>

enum {
    FORMAT_BITS = 0x0f, /* of a pointer's encoding */
    BASE_BITS = 0x70,
    INDEX_HEADER_SIZE = 12,
    INDEX_PAIR_SIZE = 8,
};

/* What an entry takes from its common information entry (CIE). */
struct common_entry {
    uint8_t address_encoding, lsda_encoding;
    bool is_signal_frame;
};

static uint64_t take_number(struct cursor *cursor, uint8_t encoding) {
    switch (encoding & FORMAT_BITS) {
    case DW_EH_PE_uleb128:
        return cursor_uleb128(cursor);
    case DW_EH_PE_sleb128:
        return (uint64_t)cursor_sleb128(cursor);
    case DW_EH_PE_udata2:
        return cursor_le16(cursor);
    case DW_EH_PE_sdata2:
        return (uint64_t)(int16_t)cursor_le16(cursor);
    case DW_EH_PE_udata4:
        return cursor_le32(cursor);
    case DW_EH_PE_sdata4:
        return (uint64_t)(int32_t)cursor_le32(cursor);
    default:
        return cursor_le64(cursor);
    }
}

static uint64_t take_pointer(const struct elf_section *frames, struct cursor *cursor,
                             uint8_t encoding) {
    uint64_t place = frames->header.sh_addr + (uint64_t)(cursor->at - frames->bytes.data);
    uint64_t number = take_number(cursor, encoding);
    return number && (encoding & BASE_BITS) == DW_EH_PE_pcrel ? place + number : number;
}

/* What follows the length of the record at that offset; empty if it is not all there. */
static struct cursor record_at(const struct elf_section *frames, uint64_t offset) {
    struct cursor cursor = cursor_over(frames->bytes);
    cursor_take(&cursor, offset, 1);
    return cursor_over(cursor_le_string(&cursor));
}

static bool read_common_entry(const struct elf_section *frames, uint64_t offset,
                              struct common_entry *common) {
    struct cursor cursor = record_at(frames, offset);
    *common = (struct common_entry){DW_EH_PE_absptr, DW_EH_PE_omit, false};
    uint32_t id = cursor_le32(&cursor);
    uint8_t version = cursor_u8(&cursor);
    const uint8_t *augmentation = cursor.at;
    while (cursor_u8(&cursor))
        continue;
    cursor_uleb128(&cursor); /* the alignment of code */
    cursor_sleb128(&cursor); /* and of data */
    if (version == 1)        /* the register of the return address */
        cursor_u8(&cursor);
    else
        cursor_uleb128(&cursor);
    if (id != 0 || cursor.overrun)
        return false;
    for (const uint8_t *letter = augmentation; *letter; letter++) {
        if (*letter == 'z')
            cursor_uleb128(&cursor);
        else if (*letter == 'R')
            common->address_encoding = cursor_u8(&cursor);
        else if (*letter == 'L')
            common->lsda_encoding = cursor_u8(&cursor);
        else if (*letter == 'P')
            take_number(&cursor, cursor_u8(&cursor));
        else if (*letter == 'S')
            common->is_signal_frame = true;
    }
    return !cursor.overrun;
}

static bool read_entry(const struct elf_section *frames, uint64_t offset,
                       struct unwind_entry *entry) {
    struct cursor cursor = record_at(frames, offset);
    uint32_t distance = cursor_le32(&cursor); /* from this field back to the CIE */
    struct common_entry common;
    if (distance == 0 || !read_common_entry(frames, offset + sizeof distance - distance, &common))
        return false;
    *entry = (struct unwind_entry){.is_signal_frame = common.is_signal_frame};
    entry->start = take_pointer(frames, &cursor, common.address_encoding);
    entry->end = entry->start + take_number(&cursor, common.address_encoding);
    if (common.lsda_encoding != DW_EH_PE_omit && cursor_uleb128(&cursor) > 0)
        entry->lsda = take_pointer(frames, &cursor, common.lsda_encoding);
    return !cursor.overrun && entry->start < entry->end;
}

/* Every linker writes it with these encodings. */
static bool open_index(struct unwind_table *table) {
    static const uint8_t usual_start[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                          DW_EH_PE_datarel | DW_EH_PE_sdata4};
    const struct elf_section *section = elf_file_section(table->file, ".eh_frame_hdr");
    if (!section || section->bytes.size < INDEX_HEADER_SIZE ||
        memcmp(section->bytes.data, usual_start, sizeof usual_start) != 0)
        return false;
    struct cursor cursor = cursor_over(section->bytes);
    cursor_take(&cursor, INDEX_HEADER_SIZE - sizeof(uint32_t), 1);
    table->index = cursor_take(&cursor, cursor_le32(&cursor), INDEX_PAIR_SIZE);
    table->index_address = section->header.sh_addr;
    return table->index.size > 0;
}

static void list_entries(struct unwind_table *table) {
    for (uint64_t offset = 0; offset < MIN(table->frames->bytes.size, UINT32_MAX);) {
        struct unwind_entry entry;
        uint32_t id = (uint32_t)offset;
        if (read_entry(table->frames, offset, &entry))
            array_push(&table->listed, (struct range){entry.start, entry.end, id, id});
        struct cursor record = record_at(table->frames, offset);
        offset += sizeof(uint32_t) + cursor_left(&record);
    }
    ranges_settle(&table->listed);
}

void unwind_table_open(struct unwind_table *table, const struct elf_file *file) {
    *table = (struct unwind_table){.file = file};
    if (file->header.e_ident[EI_CLASS] != ELFCLASS64 || elf_file_is_big_endian(file))
        return;
    table->frames = elf_file_section(file, ".eh_frame");
    if (table->frames && !open_index(table))
        list_entries(table);
}

/* The index is a list of addresses: the start of a function, its entry, the next start... */
static uint64_t indexed_address(const struct unwind_table *table, size_t position) {
    int32_t distance = (int32_t)load_le32(table->index.data + position * sizeof distance);
    return table->index_address + (uint64_t)distance;
}

size_t unwind_table_count(const struct unwind_table *table) {
    return table->index.size ? table->index.size / INDEX_PAIR_SIZE : table->listed.count;
}

uint64_t unwind_table_start(const struct unwind_table *table, size_t position) {
    return table->index.size ? indexed_address(table, 2 * position)
                             : table->listed.items[position].start;
}

/* The offset of the only entry that can cover the address, or UINT64_MAX. */
static uint64_t find_candidate(const struct unwind_table *table, uint64_t address) {
    size_t low = 0;
    for (size_t left = table->index.size / INDEX_PAIR_SIZE; left; left /= 2)
        low += (left - left / 2) * (indexed_address(table, 2 * (low + left / 2)) <= address);
    if (low > 0)
        return indexed_address(table, 2 * low - 1) - table->frames->header.sh_addr;
    const struct range *range = ranges_find(&table->listed, address);
    return range ? range->id : UINT64_MAX;
}

bool unwind_table_find(const struct unwind_table *table, uint64_t address,
                       struct unwind_entry *entry) {
    return table->frames && read_entry(table->frames, find_candidate(table, address), entry) &&
           entry->start <= address && address < entry->end;
}

void unwind_table_close(struct unwind_table *table) {
    array_free(&table->listed);
}
