/* Reads the metrics of meta.db, and decides which of their propagation scopes give the costs.
 * `point` cannot: most of it lies on instructions that meta.db leaves out. */
#include "base/text.h"
#include "format/metadb/read/parts.h"

/* One of a metric's two lists: its values in threads, or in the summary. */
struct column_list {
    size_t pointer_at, count_at; /* in the metric's record */
    size_t size_at, least_size;  /* in the section's header */
    size_t id_at;
};

static const struct column_list thread_list = {METRIC_INSTANCES_AT, METRIC_INSTANCE_COUNT_AT,
                                               METRICS_INSTANCE_SIZE_AT, INSTANCE_SIZE,
                                               INSTANCE_ID_AT};
static const struct column_list summary_list = {METRIC_STATISTICS_AT, METRIC_STATISTIC_COUNT_AT,
                                                METRICS_STATISTIC_SIZE_AT, STATISTIC_SIZE,
                                                STATISTIC_ID_AT};

_Static_assert((int)INSTANCE_SCOPE_AT == (int)STATISTIC_SCOPE_AT,
               "both lists name the scope alike");

/* The ids of the plain sums in each scope, or -1. */
struct scope_ids {
    int32_t of_scope[DB_SCOPES];
};

/* *scope is DB_SCOPES for a scope that is not known here, or for a statistic other than the sum. */
static bool read_scope(struct db_extent section, const uint8_t *record, bool is_statistic,
                       enum db_scope *scope) {
    const uint8_t *propagation =
        db_extent_at(section, load_le64(record + INSTANCE_SCOPE_AT), 1, PROPAGATION_SIZE);
    const char *name =
        propagation ? db_extent_string(section, propagation + PROPAGATION_NAME_AT) : NULL;
    const char *formula =
        is_statistic ? db_extent_string(section, record + STATISTIC_FORMULA_AT) : "";
    if (!name || !formula)
        return false;
    const struct db_partial_definition *sum = &db_partials[PARTIAL_SUM];
    bool is_sum = !is_statistic || (strcmp(formula, sum->formula) == 0 &&
                                    record[STATISTIC_COMBINE_AT] == sum->combine);
    int found = text_find(db_scope_names, DB_SCOPES, name);
    *scope = found >= 0 && is_sum ? (enum db_scope)found : DB_SCOPES;
    return true;
}

static bool read_columns(struct db_extent section, const uint8_t *metric,
                         const struct column_list *list, struct stored_columns *columns,
                         struct scope_ids *ids) {
    size_t count = load_le16(metric + list->count_at);
    size_t size = section.bytes.data[list->size_at];
    const uint8_t *records =
        db_extent_at(section, load_le64(metric + list->pointer_at), count, size);
    if (!records || size < list->least_size)
        return false;
    *ids = (struct scope_ids){{-1, -1, -1, -1}};
    for (const uint8_t *record = records; record < records + count * size; record += size) {
        uint16_t id = load_le16(record + list->id_at);
        enum db_scope scope;
        array_extend(&columns->by_id, (size_t)id + 1);
        if (columns->by_id.items[id].use != USE_UNDEFINED ||
            !read_scope(section, record, list == &summary_list, &scope))
            return false;
        columns->by_id.items[id].use = USE_NONE;
        if (scope < DB_SCOPES)
            ids->of_scope[scope] = id;
    }
    return true;
}

static void set_use(struct stored_columns *columns, const struct scope_ids *ids,
                    enum db_scope scope, struct stored_column column) {
    if (scope < DB_SCOPES && ids->of_scope[scope] >= 0)
        columns->by_id.items[ids->of_scope[scope]] = column;
}

static void set_uses(struct stored_columns *columns, const struct scope_ids *ids,
                     struct stored_metric scopes, uint32_t metric) {
    set_use(columns, ids, scopes.cost_scope, (struct stored_column){(uint16_t)metric, USE_COST});
    set_use(columns, ids, scopes.check_scope, (struct stored_column){(uint16_t)metric, USE_CHECK});
}

static bool read_metric(struct stored_metrics *stored, struct db_extent section,
                        const uint8_t *record, struct error *error) {
    struct metric metric = {.name = db_extent_string(section, record + METRIC_NAME_AT),
                            .period = 1,
                            .visibility = METRIC_SHOWN,
                            .shows_percent = true};
    struct scope_ids in_threads;
    struct scope_ids in_summary;
    if (!metric.name ||
        !read_columns(section, record, &thread_list, &stored->of_threads, &in_threads) ||
        !read_columns(section, record, &summary_list, &stored->of_summary, &in_summary))
        return db_fail_damaged(error, "the metrics");
    bool has_function = in_threads.of_scope[DB_FUNCTION] >= 0;
    bool has_execution = in_threads.of_scope[DB_EXECUTION] >= 0;
    if (!has_function && !has_execution)
        return fail(error, "metric '%s' has neither the scope 'function' nor 'execution'",
                    metric.name);
    struct stored_metric scopes = {has_function ? DB_FUNCTION : DB_EXECUTION, DB_EXECUTION};
    if (!has_function || !has_execution) {
        metric.visibility = has_function ? METRIC_EXCLUSIVE_ONLY : METRIC_INCLUSIVE_ONLY;
        scopes.check_scope = in_threads.of_scope[DB_POINT] >= 0 ? DB_POINT : DB_SCOPES;
    }
    uint32_t id;
    if (!metrics_add(&stored->descriptors, &metric, &id, error))
        return false;
    if (id < stored->list.count)
        return fail(error, "metric '%s' is defined twice", metric.name);
    array_push(&stored->list, scopes);
    set_uses(&stored->of_threads, &in_threads, scopes, id);
    set_uses(&stored->of_summary, &in_summary, scopes, id);
    return true;
}

bool stored_metrics_read(struct stored_metrics *stored, const struct db_input *meta,
                         struct error *error) {
    struct db_extent section = meta->sections[META_METRICS];
    const uint8_t *header = db_section_header(section, TABLE_HEADER_SIZE);
    if (header && header[TABLE_RECORD_SIZE_AT] == METRIC_RECORD_SIZE_IN_DRAFT)
        return fail(error, "this is the draft of meta.db from early 2022, which no release wrote "
                           "and which cannot be read; use the measurement instead");
    struct db_table table;
    if (!header || !db_section_table(section, METRIC_RECORD_SIZE, &table))
        return db_fail_damaged(error, "the metrics");
    for (size_t i = 0; i < table.count; i++) {
        if (!read_metric(stored, section, db_table_record(&table, i), error))
            return false;
    }
    return true;
}

void stored_metrics_free(struct stored_metrics *stored) {
    array_free(&stored->list);
    metrics_free(&stored->descriptors);
    array_free(&stored->of_threads.by_id);
    array_free(&stored->of_summary.by_id);
}
