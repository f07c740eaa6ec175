#include "format/metadb/columns.h"

const char *const db_scope_names[DB_SCOPES] = {"point", "function", "lex_aware", "execution"};

const struct db_partial_definition db_partials[PARTIALS] = {
    [PARTIAL_SUM] = {"sum", "$$", COMBINE_SUM, 0},
    [PARTIAL_COUNT] = {"count", "1", COMBINE_SUM, DB_NORMAL},
    [PARTIAL_SQUARES] = {"squares", "($$^2)", COMBINE_SUM, DB_NORMAL},
    [PARTIAL_PROBE] = {"probe", "(1^2)", COMBINE_SUM, DB_NORMAL},
    [PARTIAL_MIN] = {"min", "$$", COMBINE_MIN, DB_EXTREMA},
    [PARTIAL_MAX] = {"max", "$$", COMBINE_MAX, DB_EXTREMA},
};

static bool apply_word(struct bytes word, unsigned *statistics) {
    static const struct {
        const char *word;
        unsigned bits;
    } choices[] = {
        {"none", 0},
        {"sum", DB_SUM},
        {"normal", DB_NORMAL},
        {"extrema", DB_EXTREMA},
        {"stats", DB_SUM | DB_NORMAL | DB_EXTREMA},
    };
    for (size_t i = 0; i < LENGTH(choices); i++) {
        if (bytes_are(word, choices[i].word)) {
            *statistics = choices[i].bits ? *statistics | choices[i].bits : 0;
            return true;
        }
    }
    return false;
}

bool db_statistics_parse(const char *list, unsigned *statistics, struct error *error) {
    do {
        size_t length = strcspn(list, ",");
        if (!apply_word((struct bytes){(const uint8_t *)list, length}, statistics))
            return fail(error, "'%.*s' is not none, sum, normal, extrema or stats", (int)length,
                        list);
        list += length;
    } while (*list++);
    return true;
}

double db_partial_value(enum db_partial partial, const struct accumulator *costs,
                        uint64_t threads) {
    switch (partial) {
    case PARTIAL_SUM:
        return costs->sum;
    case PARTIAL_SQUARES:
        return accumulator_squares(costs);
    case PARTIAL_MIN:
        return accumulator_statistics(costs, threads).min;
    case PARTIAL_MAX:
        return accumulator_statistics(costs, threads).max;
    default:
        return (double)MAX(threads, costs->count);
    }
}

static bool has_scope(const struct metric *metric, enum db_scope scope) {
    if (!metric_is_cost(metric))
        return false;
    if (metric->visibility == METRIC_INCLUSIVE_ONLY)
        return scope == DB_POINT || scope == DB_EXECUTION;
    return metric->visibility != METRIC_EXCLUSIVE_ONLY || scope != DB_EXECUTION;
}

bool db_columns_assign(struct db_columns *columns, const struct metrics *metrics,
                       unsigned statistics, struct error *error) {
    *columns = (struct db_columns){.metrics = metrics, .statistics = statistics};
    columns->of_metric = allocate(metrics_count(metrics), sizeof *columns->of_metric);
    for (enum db_partial partial = 0; partial < PARTIALS; partial++) {
        if (!db_partials[partial].needed_by || db_partials[partial].needed_by & statistics)
            columns->partials[columns->partial_count++] = partial;
    }
    size_t id_count = 0;
    for (uint32_t id = 0; id < metrics_count(metrics); id++) {
        struct db_metric *metric = &columns->of_metric[id];
        for (enum db_scope scope = 0; scope < DB_SCOPES; scope++) {
            metric->has[scope] = has_scope(metrics_get(metrics, id), scope);
            if (metric->has[scope])
                metric->ids[scope] = (uint16_t)(id_count + metric->scope_count++);
        }
        id_count += metric->scope_count * columns->partial_count;
    }
    return id_count <= UINT16_MAX ||
           fail(error, "%zu metrics with these statistics need %zu ids, and meta.db has only %d",
                metrics_count(metrics), id_count, UINT16_MAX);
}

void db_columns_free(struct db_columns *columns) {
    free(columns->of_metric);
}
