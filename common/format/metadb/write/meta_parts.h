/* What the sections of meta.db share; private to its codec. All that precedes the tree is built in
 * one buffer, so a position there is a pointer of the format. */
#ifndef FORMAT_METADB_WRITE_META_PARTS_H
#define FORMAT_METADB_WRITE_META_PARTS_H

#include "format/metadb/container.h"
#include "format/metadb/write/meta.h"

/* Where the records that contexts point to lie; 0 for those that no listed context needs. */
struct metadb_pointers {
    uint64_t *modules, *files; /* by name */
    uint64_t *functions;       /* by scope */
    uint64_t entry_names[ENTRY_POINTS];
};

static inline void metadb_align(struct buffer *file) {
    array_extend(file, db_align(file->count, DB_WORD));
}

static inline size_t metadb_add_string(struct buffer *file, const char *text) {
    size_t position = file->count;
    buffer_add(file, text, strlen(text) + 1);
    return position;
}

/* Appends a string and makes the pointer at `place` point to it. */
static inline void metadb_point_to_string(struct buffer *file, size_t place, const char *text) {
    size_t position = metadb_add_string(file, text);
    store_le64(file->items + place, position);
}

/* meta.c */
void metadb_add_metrics(struct buffer *file, const struct db_columns *columns);

/* meta_tree.c. The flags say what the record of a context refers to. */
unsigned metadb_context_flags(const struct scope *scope);

/* Writes the section at its position, and sets its size. */
bool metadb_write_tree(struct output *output, const struct db_tree *db_tree,
                       const struct metadb_pointers *pointers, struct db_section *section,
                       struct error *error);

#endif
