/* What the layouts of .hpcrun, and its reader and writer, share; private to the hpcrun codec. */
#ifndef FORMAT_HPCRUN_PARTS_H
#define FORMAT_HPCRUN_PARTS_H

#include "base/id_map.h"
#include "format/hpcrun/hpcrun.h"
#include "metric/formula.h"

#define HPCRUN_MAGIC "HPCRUN-profile____"
#define EPOCH_TAG "EPOCH___"

enum {
    DENSE_PARTIAL_ROOT = 1, /* its address, in module 0 */
    FIRST_RANGE_MODULE = 65531,
    LAST_RANGE_MODULE = 65533,
};

/* Only hpcrun_write() puts these pairs into a header, and other readers pass them over. Each
 * FRAME_NAME_PAIR names the next address of module 0 from FIRST_NAMED_FRAME on, for the names that
 * the load map has no room for. TOP_FRAMES_PAIR says that a frame below the root is no sign of a
 * partial call path. */
#define FRAME_NAME_PAIR "frame-name"
#define TOP_FRAMES_PAIR "has-top-frames"
#define FIRST_NAMED_FRAME (UINT64_C(1) << 62)

/* The sparse layout, version 04.00. */
#define SPARSE_MAGIC "HPCRUNsm"
#define SPARSE_ROOT_CODE "^Primary"

enum sparse_section {
    SECTION_HEADER,
    SECTION_LOAD_MAP,
    SECTION_NODES,
    SECTION_METRICS,
    SECTION_KIND_NAMES,
    SECTION_VALUES,
    SECTIONS,
};

/* The flags of a metric descriptor. */
enum {
    FLAG_BYTE_KIND = 0,
    FLAG_BYTE_FORMAT = 2,
    FLAG_BYTE_MOVES = 3,
    FLAG_BYTE_VISIBILITY = 6,
    FLAG_BYTE_PERCENT = 7,
    METRIC_FLAGS_SIZE = 16,
};

enum {
    METRIC_KIND_RAW = 1,
    METRIC_KIND_FINAL = 2,
};

enum value_format {
    VALUE_INTEGER = 1,
    VALUE_REAL = 2,
    VALUE_ADDRESS = 3,
};

/* A position in the file's metric table. */
struct hpcrun_column {
    uint32_t metric;
    uint32_t separate_metric; /* takes the values below a separate root */
    enum value_format format;
    double period;
    bool is_derived;
    struct formula node_formula; /* a $ formula, evaluated at each node; usually without steps */
    size_t end;                  /* of its descriptor, in the table */
};

struct hpcrun_module {
    struct bytes path;
    uint32_t name; /* interned when first used */
};

/* So that a node takes 32 bytes. */
enum {
    UNWINDING_BITS = 28
};

/* A node gets a context as a caller and another as a sample, each only when it is needed. */
struct hpcrun_node {
    uint64_t address;
    uint32_t id;
    union {
        uint32_t parent_id;      /* until it is linked; 0 for none */
        uint32_t parent_context; /* afterwards */
    };
    uint32_t contexts[2]; /* by "as a sample"; 0 until made */
    uint32_t module;
    unsigned unwinding : UNWINDING_BITS; /* the name of its instructions (cct/scope.h) */
    bool is_root : 1, is_unwound : 1, is_variable : 1;
    bool is_separate : 1; /* at or below a separate root */
};

/* An instruction that was met lately, and its scope. */
struct hpcrun_recent {
    uint64_t address;
    uint32_t module_and_role, scope;
};

enum {
    RECENT_INSTRUCTIONS = 1 << 14
};

/* It lives from file to file, so that arrays are reused and an unchanged metric table is kept. */
struct hpcrun_reader {
    struct decoded *decoded;
    struct profile *profile;
    bool is_sparse;
    uint64_t return_offset; /* subtracted from the address of a call */

    ARRAY(struct hpcrun_column) columns;
    struct buffer table; /* the bytes that the columns were made from; empty if unknown */
    bool table_has_sampling, table_is_sparse;
    bool has_table; /* this file has had one */
    bool has_node_formulas, has_separate_metrics;

    ARRAY(struct bytes) frame_names;
    bool has_top_frames;
    ARRAY(struct hpcrun_module) modules; /* by id, and then the frame names */
    uint32_t first_named_frame;
    ARRAY(struct hpcrun_node) nodes;
    /* From a node's id to its number, counted from 1 through all trees. Ids are mostly small, and
     * those need no hashing, nor clearing: a number up to `earlier_nodes` is from an earlier tree.
     */
    ARRAY(uint32_t) small_ids;
    uint32_t earlier_nodes;
    struct id_map large_ids;
    uint64_t least_large_id;
    struct hpcrun_recent recent[RECENT_INSTRUCTIONS];
    uint32_t partial_context;
    struct buffer scratch;
};

/* metric_table.c. Skipping checks only that the table fits. */
struct bytes hpcrun_skip_metrics(const struct hpcrun_reader *reader, struct cursor *cursor,
                                 bool has_sampling);
bool hpcrun_read_metrics(struct hpcrun_reader *reader, struct bytes table, bool has_sampling,
                         struct error *error);
void hpcrun_free_columns(struct hpcrun_reader *reader);

/* A separate root's tree holds a second copy of costs, arranged by variable. With metrics of its
 * own it adds to no total of the first copy, in whatever tool. */
bool hpcrun_add_separate_metrics(struct hpcrun_reader *reader, struct error *error);

/* The value as it was stored, before the period. */
static inline double hpcrun_number(const struct hpcrun_column *column, uint64_t bits) {
    return column->format == VALUE_REAL ? double_of_bits(bits) : (double)bits;
}

/* node_contexts.c. Reading a load map is false if it does not fit or is out of order. */
bool hpcrun_read_load_map(struct hpcrun_reader *reader, struct cursor *cursor);
uint32_t hpcrun_module_name(struct names *names, struct bytes path);

/* The caller fills in the nodes, and links them in order, any number at a time. */
struct hpcrun_node *hpcrun_start_tree(struct hpcrun_reader *reader, size_t node_count);
bool hpcrun_link_nodes(struct hpcrun_reader *reader, size_t count, struct error *error);
bool hpcrun_add_value(struct hpcrun_reader *reader, struct hpcrun_node *node,
                      const struct hpcrun_column *column, uint64_t bits, struct error *error);

/* Among those that are linked, or NULL. */
static inline struct hpcrun_node *hpcrun_find_node(struct hpcrun_reader *reader, uint32_t id) {
    uint32_t number = 0;
    if (id >= reader->least_large_id)
        number = id_map_get(&reader->large_ids, id);
    else if (id < reader->small_ids.count)
        number = reader->small_ids.items[id];
    return number > reader->earlier_nodes ? &reader->nodes.items[number - reader->earlier_nodes - 1]
                                          : NULL;
}

/* dense.c. Puts the logical ip in place of the physical one, if the node has one. */
void hpcrun_make_logical(struct hpcrun_reader *reader, struct hpcrun_node *node,
                         uint32_t association, const uint8_t *logical_ip);

/* dense.c takes what follows the header, sparse.c the whole file. */
bool hpcrun_read_dense(struct hpcrun_reader *reader, struct bytes version, struct cursor epochs,
                       struct error *error);
bool hpcrun_read_sparse(struct hpcrun_reader *reader, struct bytes file, struct error *error);

#endif
