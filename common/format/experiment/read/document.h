/* An experiment.xml file as it is stored: its tables, its elements, and the values of those columns
 * that the caller wants. A zeroed document is empty; it owns everything in it. Errors name the
 * line, but not the file. */
#ifndef FORMAT_EXPERIMENT_READ_DOCUMENT_H
#define FORMAT_EXPERIMENT_READ_DOCUMENT_H

#include "base/id_map.h"
#include "format/experiment/layout.h"

struct stored_value {
    uint32_t element;
    double value;
};

enum column_use {
    COLUMN_SKIPPED,
    COLUMN_AT_ROOT, /* only the root's value is kept */
    COLUMN_KEPT,
};

/* A Metric element. Its strings are never NULL. */
struct document_column {
    uint32_t id;
    uint32_t order; /* one more than the number by which #N in a formula means it; or 0 */
    const char *name, *description, *format;
    const char *formula; /* by which the viewer derives it; empty if it is measured */
    enum column_form form;
    enum visibility visibility;
    bool is_exclusive, shows_percent;
    bool counts_events; /* otherwise it counts samples, of `period` events each */
    uint64_t period;
    struct sampling sampling;

    enum column_use use; /* set by the caller */
    ARRAY(struct stored_value) values;
};

/* A MetricDB element: a column of the *.metric-db files. */
struct file_column {
    const char *name;
    uint32_t group; /* of the files that have it; 0 for all */
    uint32_t position, width;
};

/* A LoadModule, File or Procedure element. */
struct stored_name {
    const char *text;
    uint64_t address;
};

enum name_kind {
    NAME_OF_MODULE,
    NAME_OF_FILE,
    NAME_OF_PROCEDURE,
    NAME_KINDS,
};

struct stored_element {
    uint32_t parent;
    uint32_t end;               /* the position after its last descendant */
    uint32_t names[NAME_KINDS]; /* positions in the document's names; 0 if absent */
    uint32_t static_id;         /* equal wherever one place in the program appears */
    uint32_t line, trace_id;
    uint64_t address;
    uint8_t kind;
    bool has_trace_id;
    bool is_detached; /* its cost is no part of its parent's, as with some data-centric frames */
};

struct xml_document {
    struct names texts;
    const char *version, *title;
    ARRAY(struct document_column) columns;
    ARRAY(struct file_column) file_columns;
    ARRAY(struct stored_name) names; /* the first is empty */
    struct id_map name_positions[NAME_KINDS];
    size_t tree_offset; /* of TREE_TAG in the text */

    ARRAY(struct stored_element) elements; /* in preorder, from the root */
    bool has_dense_ids;                    /* each `i` is its element's position + 1 */
    bool has_long_values;                  /* not only the six digits that hpcprof writes */
    bool has_negative_values, has_detached_frames;
};

/* Reads all that precedes the tree. Refuses XML 4.0 and flat profiles. */
bool document_read_header(struct xml_document *document, struct bytes text, struct error *error);

/* Reads the tree from the same text. It may be read again, for other columns. */
bool document_read_tree(struct xml_document *document, struct bytes text, struct error *error);

void document_free(struct xml_document *document);

static inline const struct stored_name *element_name(const struct xml_document *document,
                                                     const struct stored_element *element,
                                                     enum name_kind kind) {
    return &document->names.items[element->names[kind]];
}

#endif
