#include "format/metadb/container.h"

enum {
    MAJOR_VERSION = 4,
    MINOR_VERSION = 0,
    SIGNATURE_SIZE = 16,
    SECTION_ENTRY_SIZE = 16,
};

static const struct {
    const char *name, *magic, *footer;
    size_t sections;
} files[] = {
    [DB_META] = {"meta.db", "HPCTOOLKITmeta", "_meta.db", 8},
    [DB_PROFILE] = {"profile.db", "HPCTOOLKITprof", "_prof.db", 2},
    [DB_CCT] = {"cct.db", "HPCTOOLKITctxt", "__ctx.db", 1},
    [DB_TRACE] = {"trace.db", "HPCTOOLKITtrce", "trace.db", 1},
};

const char *db_file_name(enum db_file file) {
    return files[file].name;
}

size_t db_header_size(enum db_file file) {
    return SIGNATURE_SIZE + SECTION_ENTRY_SIZE * files[file].sections;
}

void db_store_header(uint8_t *header, enum db_file file, const struct db_section *sections) {
    memcpy(header, files[file].magic, SIGNATURE_SIZE - 2);
    header[SIGNATURE_SIZE - 2] = MAJOR_VERSION;
    header[SIGNATURE_SIZE - 1] = MINOR_VERSION;
    for (size_t i = 0; i < files[file].sections; i++) {
        uint8_t *entry = header + SIGNATURE_SIZE + SECTION_ENTRY_SIZE * i;
        store_le64(entry, sections[i].size);
        store_le64(entry + 8, sections[i].position);
    }
}

struct bytes db_footer(enum db_file file) {
    return bytes_of_string(files[file].footer);
}
