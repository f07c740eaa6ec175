/* The Performance Metrics section of meta.db. */
#include "format/metadb/write_meta_parts.h"

/* The function scope is transitive over bit 0 of a context's propagation mask. */
static const uint8_t scope_types[DB_SCOPES] = {
    [DB_LEX_AWARE] = 0, [DB_POINT] = 1, [DB_EXECUTION] = 2, [DB_FUNCTION] = 3};

static void add_instances(struct buffer *file, size_t record, const struct db_metric *metric,
                          size_t scopes) {
    store_le64(file->items + record + METRIC_INSTANCES_AT, file->count);
    store_le16(file->items + record + METRIC_INSTANCE_COUNT_AT, metric->scope_count);
    for (enum db_scope scope = 0; scope < DB_SCOPES; scope++) {
        if (!metric->has[scope])
            continue;
        uint8_t *instance = db_add_record(file, INSTANCE_SIZE);
        store_le64(instance + INSTANCE_SCOPE_AT, scopes + (size_t)scope * PROPAGATION_SIZE);
        store_le16(instance + INSTANCE_ID_AT, metric->ids[scope]);
    }
}

/* `scopes` is where their records start. */
static void add_metric(struct buffer *file, size_t record, const struct db_columns *columns,
                       const struct db_metric *metric, size_t scopes) {
    size_t formulas[PARTIALS];
    for (size_t position = 0; position < columns->partial_count; position++)
        formulas[position] =
            metadb_add_string(file, db_partial_formula(metric, columns->partials[position]));
    metadb_point_to_string(file, record + METRIC_NAME_AT, metric->name);
    metadb_align(file);
    add_instances(file, record, metric, scopes);
    store_le64(file->items + record + METRIC_STATISTICS_AT, file->count);
    store_le16(file->items + record + METRIC_STATISTIC_COUNT_AT,
               (uint16_t)(metric->scope_count * columns->partial_count));
    for (size_t position = 0; position < columns->partial_count; position++) {
        for (enum db_scope scope = 0; scope < DB_SCOPES; scope++) {
            if (!metric->has[scope])
                continue;
            uint8_t *statistic = db_add_record(file, STATISTIC_SIZE);
            store_le64(statistic + STATISTIC_SCOPE_AT, scopes + (size_t)scope * PROPAGATION_SIZE);
            store_le64(statistic + STATISTIC_FORMULA_AT, formulas[position]);
            statistic[STATISTIC_COMBINE_AT] =
                (uint8_t)db_partials[columns->partials[position]].combine;
            store_le16(statistic + STATISTIC_ID_AT, db_statistic_id(metric, scope, position));
        }
    }
}

void metadb_add_metrics(struct buffer *file, const struct db_columns *columns) {
    size_t count = 0;
    for (uint32_t id = 0; id < metrics_count(columns->metrics); id++)
        count += columns->of_metric[id].scope_count > 0;
    size_t scopes = file->count + METRICS_HEADER_SIZE;
    size_t record = scopes + (size_t)DB_SCOPES * PROPAGATION_SIZE;
    uint8_t *header = db_add_record(file, METRICS_HEADER_SIZE);
    db_store_table(header, record, count, METRIC_RECORD_SIZE);
    header[METRICS_INSTANCE_SIZE_AT] = INSTANCE_SIZE;
    header[METRICS_STATISTIC_SIZE_AT] = STATISTIC_SIZE;
    store_le64(header + METRICS_SCOPES_AT, scopes);
    store_le16(header + METRICS_SCOPE_COUNT_AT, DB_SCOPES);
    header[METRICS_SCOPE_SIZE_AT] = PROPAGATION_SIZE;
    array_extend(file, record + count * METRIC_RECORD_SIZE);
    for (enum db_scope scope = 0; scope < DB_SCOPES; scope++) {
        size_t at = scopes + (size_t)scope * PROPAGATION_SIZE;
        metadb_point_to_string(file, at + PROPAGATION_NAME_AT, db_scope_names[scope]);
        file->items[at + PROPAGATION_TYPE_AT] = scope_types[scope];
        file->items[at + PROPAGATION_BIT_AT] = scope == DB_FUNCTION ? 0 : UINT8_MAX;
    }
    for (uint32_t id = 0; id < metrics_count(columns->metrics); id++) {
        if (columns->of_metric[id].scope_count) {
            add_metric(file, record, columns, &columns->of_metric[id], scopes);
            record += METRIC_RECORD_SIZE;
        }
    }
}
