#include "format/metadb/container.h"

static const struct {
    const char *name, *magic, *footer;
    size_t sections;
} files[] = {
    [DB_META] = {DB_META_FILE, "HPCTOOLKITmeta", "_meta.db", META_SECTIONS},
    [DB_PROFILE] = {"profile.db", "HPCTOOLKITprof", "_prof.db", PROFILES_SECTIONS},
    [DB_CCT] = {"cct.db", "HPCTOOLKITctxt", "__ctx.db", 1},
    [DB_TRACE] = {"trace.db", "HPCTOOLKITtrce", "trace.db", 1},
};

const char *db_file_name(enum db_file file) {
    return files[file].name;
}

bool db_has_magic(struct bytes start, enum db_file file) {
    return bytes_start_with(start, files[file].magic);
}

size_t db_section_count(enum db_file file) {
    return files[file].sections;
}

size_t db_header_size(enum db_file file) {
    return DB_SIGNATURE_SIZE + SECTION_ENTRY_SIZE * files[file].sections;
}

void db_store_header(uint8_t *header, enum db_file file, const struct db_section *sections) {
    memcpy(header, files[file].magic, DB_MAJOR_VERSION_AT);
    header[DB_MAJOR_VERSION_AT] = DB_MAJOR_VERSION;
    header[DB_MINOR_VERSION_AT] = DB_MINOR_VERSION;
    for (size_t i = 0; i < files[file].sections; i++) {
        uint8_t *entry = header + DB_SIGNATURE_SIZE + SECTION_ENTRY_SIZE * i;
        store_le64(entry + SECTION_SIZE_AT, sections[i].size);
        store_le64(entry + SECTION_POINTER_AT, sections[i].position);
    }
}

struct db_section db_load_section(const uint8_t *header, size_t index) {
    const uint8_t *entry = header + DB_SIGNATURE_SIZE + SECTION_ENTRY_SIZE * index;
    return (struct db_section){load_le64(entry + SECTION_POINTER_AT),
                               load_le64(entry + SECTION_SIZE_AT)};
}

void db_store_table(uint8_t *header, uint64_t position, size_t count, size_t record_size) {
    store_le64(header + TABLE_RECORDS_AT, position);
    store_le32(header + TABLE_COUNT_AT, (uint32_t)count);
    header[TABLE_RECORD_SIZE_AT] = (uint8_t)record_size;
}

struct bytes db_footer(enum db_file file) {
    return bytes_of_string(files[file].footer);
}
