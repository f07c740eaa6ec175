/* What the database stores of each metric, and under which 16-bit ids: a thread's cost in each
 * propagation scope, and in the summary each partial statistic of each scope. The table owns its
 * array and borrows the metrics. */
#ifndef FORMAT_METADB_WRITE_VALUE_COLUMNS_H
#define FORMAT_METADB_WRITE_VALUE_COLUMNS_H

#include "metric/accumulator.h"
#include "metric/cost_batch.h"

enum db_scope {
    DB_POINT,
    DB_FUNCTION,
    DB_LEX_AWARE,
    DB_EXECUTION,
    DB_SCOPES,
};

extern const char *const db_scope_names[DB_SCOPES];

_Static_assert((int)DB_SCOPES == CELL_LISTS, "a cell has a list for each scope");

/* Zeros of either sign are left out. The test is on the bits, since that takes no branch. */
static inline bool db_is_stored(double cost) {
    return bits_of_double(cost) << 1 != 0;
}

/* The statistics that a viewer offers, as bits. */
enum {
    DB_SUM = 1 << 0,
    DB_NORMAL = 1 << 1, /* mean, standard deviation and coefficient of variation */
    DB_EXTREMA = 1 << 2,
    DB_SCALED_SQUARES = 1 << 3, /* added by db_columns_assign() */
};

/* Applies a list such as "sum,extrema" to the bits. */
bool db_statistics_parse(const char *list, unsigned *statistics, struct error *error);

/* What a viewer computes them from. */
enum db_partial {
    PARTIAL_SUM,
    PARTIAL_COUNT,
    PARTIAL_SQUARES,
    PARTIAL_PROBE, /* the count again, spelled differently; see taxonomy.c */
    PARTIAL_MIN,
    PARTIAL_MAX,
    PARTIAL_SCALED_SQUARES, /* only where squares would overflow in hpcviewer */
    PARTIALS,
};

/* Numbered as in meta.db. */
enum db_combine {
    COMBINE_SUM,
    COMBINE_MIN,
    COMBINE_MAX,
};

struct db_partial_definition {
    const char *name, *formula;
    enum db_combine combine;
    unsigned needed_by; /* 0 for always */
};

extern const struct db_partial_definition db_partials[PARTIALS];

/* Formulas and addresses have no scopes. */
struct db_metric {
    bool has[DB_SCOPES];
    uint16_t ids[DB_SCOPES]; /* rising with the metric and the scope */
    uint16_t scope_count;
    /* hpcviewer opens a database only if the names are ASCII and differ in more than letter case.
     * So other bytes are spelled \xHH, and a name that is taken gets a suffix such as " #2". */
    char *name;
    double scale; /* what costs are divided by in PARTIAL_SCALED_SQUARES */
    char *scaled_formula;
};

const char *db_partial_formula(const struct db_metric *metric, enum db_partial partial);

/* Over the `threads` that have any cost at or below the context. */
double db_partial_value(const struct db_metric *metric, enum db_partial partial,
                        const struct accumulator *costs, uint64_t threads);

struct db_columns {
    const struct metrics *metrics;
    struct db_metric *of_metric;
    unsigned statistics;
    enum db_partial partials[PARTIALS]; /* those that are stored */
    size_t partial_count;
};

/* `magnitudes` has, by metric, the sum of its absolute values. Fails if the ids do not suffice.
 * Free the columns in any case. */
bool db_columns_assign(struct db_columns *columns, const struct metrics *metrics,
                       const double *magnitudes, unsigned statistics, struct error *error);
void db_columns_free(struct db_columns *columns);

/* The id in the summary of the partial at `position` among those that are stored. */
static inline uint16_t db_statistic_id(const struct db_metric *metric, enum db_scope scope,
                                       size_t position) {
    return (uint16_t)(metric->ids[scope] + position * metric->scope_count);
}

#endif
