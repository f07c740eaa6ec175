#include "format/metadb/write/value_columns.h"

#include <ctype.h>

const char *const db_scope_names[DB_SCOPES] = {"point", "function", "lex_aware", "execution"};

const struct db_partial_definition db_partials[PARTIALS] = {
    [PARTIAL_SUM] = {"sum", "$$", COMBINE_SUM, 0},
    [PARTIAL_COUNT] = {"count", "1", COMBINE_SUM, DB_NORMAL},
    [PARTIAL_SQUARES] = {"squares", "($$^2)", COMBINE_SUM, DB_NORMAL},
    [PARTIAL_PROBE] = {"probe", "(1^2)", COMBINE_SUM, DB_NORMAL},
    [PARTIAL_MIN] = {"min", "$$", COMBINE_MIN, DB_EXTREMA},
    [PARTIAL_MAX] = {"max", "$$", COMBINE_MAX, DB_EXTREMA},
    [PARTIAL_SCALED_SQUARES] = {"scaled", NULL, COMBINE_SUM, DB_SCALED_SQUARES},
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

const char *db_partial_formula(const struct db_metric *metric, enum db_partial partial) {
    return partial == PARTIAL_SCALED_SQUARES ? metric->scaled_formula
                                             : db_partials[partial].formula;
}

double db_partial_value(const struct db_metric *metric, enum db_partial partial,
                        const struct accumulator *costs, uint64_t threads) {
    switch (partial) {
    case PARTIAL_SUM:
        return costs->sum;
    case PARTIAL_SQUARES:
        return accumulator_squares(costs);
    case PARTIAL_SCALED_SQUARES:
        return accumulator_squares(costs) / (metric->scale * metric->scale);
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

/* `taken` has the names so far, in lower case. */
static char *name_for_viewer(const char *name, struct names *taken) {
    struct buffer text = {0};
    for (const uint8_t *at = (const uint8_t *)name; *at; at++)
        buffer_printf(&text, isascii(*at) ? "%c" : "\\x%02x", *at);
    size_t length = text.count;
    for (unsigned number = 2;; number++) {
        char *lower = copy_string(buffer_text(&text));
        for (char *at = lower; *at; at++)
            *at = (char)tolower(*at);
        size_t first_new = names_count(taken);
        bool is_new = names_add(taken, lower) == first_new;
        free(lower);
        if (is_new)
            return buffer_text(&text);
        text.count = length;
        buffer_printf(&text, " #%u", number);
    }
}

/* hpcviewer applies a partial's formula to the stored value once more, and keeps the result in
 * single precision. With a scale S that is (squares / S^3)^2, which must stay below 3e38. */
static double scale_for_squares(double magnitude) {
    const double most_squares = 1e19;
    double scale = 1;
    while (magnitude * magnitude > most_squares * scale * scale * scale)
        scale *= 10;
    return scale;
}

static void describe_metrics(struct db_columns *columns, const double *magnitudes) {
    struct names taken = {0};
    for (uint32_t id = 0; id < metrics_count(columns->metrics); id++) {
        struct db_metric *metric = &columns->of_metric[id];
        if (!metric_is_cost(metrics_get(columns->metrics, id)))
            continue;
        metric->name = name_for_viewer(metrics_get(columns->metrics, id)->name, &taken);
        metric->scale = scale_for_squares(magnitudes[id]);
        metric->scaled_formula = format_string("(($$/%.0f)^2)", metric->scale);
        if (metric->scale > 1 && columns->statistics & DB_NORMAL)
            columns->statistics |= DB_SCALED_SQUARES;
    }
    names_free(&taken);
}

bool db_columns_assign(struct db_columns *columns, const struct metrics *metrics,
                       const double *magnitudes, unsigned statistics, struct error *error) {
    *columns = (struct db_columns){.metrics = metrics, .statistics = statistics};
    columns->of_metric = allocate(metrics_count(metrics), sizeof *columns->of_metric);
    describe_metrics(columns, magnitudes);
    for (enum db_partial partial = 0; partial < PARTIALS; partial++) {
        if (!db_partials[partial].needed_by || db_partials[partial].needed_by & columns->statistics)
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
    for (size_t id = 0; columns->of_metric && id < metrics_count(columns->metrics); id++) {
        free(columns->of_metric[id].name);
        free(columns->of_metric[id].scaled_formula);
    }
    free(columns->of_metric);
}
