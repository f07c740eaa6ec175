/* The static side of experiment.xml: the tables of load modules, files and procedures, and the `s`
 * that is equal wherever one place in the program appears. All ids come from one counter. The
 * tables own their parts and borrow the tree and the elements. */
#ifndef FORMAT_EXPERIMENT_WRITE_NAME_TABLES_H
#define FORMAT_EXPERIMENT_WRITE_NAME_TABLES_H

#include "format/experiment/write/elements.h"

/* An S or C has a file only if it is not that of the element around it. */
struct static_ids {
    uint32_t scope, module, file;
};

struct name_entry {
    uint32_t id;
    uint32_t name, module; /* ids of names; 0 if unknown */
    uint32_t element;      /* the first that uses it */
};

struct name_table {
    ARRAY(struct name_entry) entries;
    struct id_map ids;
};

struct name_tables {
    const struct cct *tree;
    const struct elements *elements;
    struct static_ids *ids; /* by element */
    struct name_table modules, files, procedures;
    uint32_t last_id;
};

void name_tables_init(struct name_tables *tables, const struct cct *tree,
                      const struct elements *elements);
void name_tables_free(struct name_tables *tables);

/* The scope that gives an element its line and file. */
const struct scope *element_source(const struct cct *tree, const struct element *element);

/* Appends the three tables. Unless `directory` is NULL, source files are copied into it; for
 * `databases`, see format/source_copies.h. */
bool name_tables_write(const struct name_tables *tables, const char *directory,
                       const struct string_list *databases, struct buffer *out,
                       struct error *error);

#endif
