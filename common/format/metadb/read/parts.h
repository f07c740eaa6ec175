/* What the parts of the reader share; private to it. Each struct owns its arrays, and errors do not
 * name the file. */
#ifndef FORMAT_METADB_READ_PARTS_H
#define FORMAT_METADB_READ_PARTS_H

#include "base/shared_span.h"
#include "format/input_format.h"
#include "format/metadb/read/db_input.h"
#include "format/metadb/write/sparse_block.h"
#include "format/metadb/write/value_columns.h"

/* stored_tree.c */

/* What a context id of the database means. */
struct stored_context {
    uint32_t context;    /* in the stream; CCT_ROOT for an id that meta.db does not list */
    uint32_t parent;     /* an id */
    uint32_t depth : 31; /* 1 for the global context */
    bool is_enclosed : 1;
};

struct stored_tree {
    ARRAY(struct stored_context) contexts; /* by id */
    size_t listed_count;
    uint64_t id_limit; /* set by the caller: no sound database of this size has a greater id */
};

/* Adds the contexts to `tree`. The global context, id 0, stands for idle time. */
bool stored_tree_read(struct stored_tree *stored, const struct db_input *meta, struct cct *tree,
                      struct error *error);

/* stored_metrics.c */

/* What the values with one metric id are good for. */
enum value_use {
    USE_UNDEFINED,
    USE_NONE,
    USE_COST,  /* own costs follow from them */
    USE_CHECK, /* they must agree with those */
};

struct stored_column {
    uint16_t metric;
    uint8_t use;
};

struct stored_columns {
    ARRAY(struct stored_column) by_id;
};

struct stored_metric {
    /* DB_FUNCTION or else DB_EXECUTION; and DB_EXECUTION, DB_POINT or DB_SCOPES for none. */
    enum db_scope cost_scope, check_scope;
};

struct stored_metrics {
    ARRAY(struct stored_metric) list;
    struct metrics descriptors; /* as meta.db alone describes them */
    struct stored_columns of_threads, of_summary;
};

bool stored_metrics_read(struct stored_metrics *stored, const struct db_input *meta,
                         struct error *error);
void stored_metrics_free(struct stored_metrics *stored);

/* stored_taxonomy.c */

/* Defines the database's metrics as the text of default.yaml describes and orders them; meta.db has
 * them in no order. Fills `ids` with the new id of each one that is `stored`. */
bool taxonomy_read(struct bytes text, const struct metrics *stored, uint32_t *ids,
                   struct database *database, struct error *error);

/* stored_values.c */

struct value_range {
    uint32_t first, count;
};

struct metric_balance {
    double stored, derived, magnitude;
};

/* A zeroed workspace is ready, and serves one database. */
struct value_workspace {
    struct buffer values, index;
    ARRAY(struct value_range)
    ranges;               /* of the profile's values, by id; all zero between profiles */
    ARRAY(uint32_t) ids;  /* those that have a range */
    ARRAY(double) stored; /* each value before its children were taken off */
    ARRAY(struct metric_balance) balances;
};

struct value_block {
    const struct db_input *file;
    struct sparse_header header;
    const struct stored_columns *columns;
};

/* Gives the profile each context's own costs. */
bool stored_values_read(const struct value_block *block, const struct stored_tree *tree,
                        const struct stored_metrics *metrics, struct value_workspace *workspace,
                        struct profile *profile, struct error *error);
void value_workspace_free(struct value_workspace *workspace);

/* stored_threads.c */

struct stored_thread {
    const uint8_t *record, *tuple; /* in the sections of profile.db; the summary has no tuple */
    uint32_t rank, thread;
    uint32_t run;      /* from 0 */
    struct span trace; /* in trace.db */
};

struct stored_threads {
    ARRAY(struct stored_thread) list;
    uint8_t kinds[UINT8_MAX + 1]; /* an enum identifier_kind or IDENTIFIER_KINDS, by the file's */
    size_t kind_count;
    bool has_sum;
};

bool stored_threads_read_kinds(struct stored_threads *threads, const struct db_input *meta,
                               struct error *error);

/* Lists the profiles, with the summary as the first. */
bool stored_threads_read(struct stored_threads *threads, const struct db_input *profiles,
                         struct error *error);

/* Leaves the threads, in the order of measurements; or the summary, if there are none. Returns the
 * number of further summaries that were dropped. */
size_t stored_threads_select(struct stored_threads *threads);

/* After stored_threads_select(). Returns whether there are several. */
bool stored_threads_number_runs(struct stored_threads *threads);

void stored_thread_identify(const struct stored_threads *threads,
                            const struct stored_thread *thread, struct profile *profile);

/* stored_traces.c */

/* Before stored_threads_select(). */
bool stored_traces_read(struct stored_threads *threads, const struct db_input *traces,
                        struct error *error);

struct trace_workspace {
    struct buffer samples;
    ARRAY(bool) is_linked; /* by id; all false between profiles */
};

/* Gives the profile its trace: path, slice, bounds and links. */
bool stored_trace_link(const struct db_input *traces, struct span line,
                       const struct stored_tree *tree, struct trace_workspace *workspace,
                       struct profile *profile, struct error *error);

#endif
