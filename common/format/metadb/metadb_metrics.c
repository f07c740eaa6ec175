/* The Performance Metrics section of meta.db. */
#include "format/metadb/metadb_parts.h"

enum {
    HEADER_SIZE = 32,
    METRIC_SIZE = 32,
    INSTANCE_SIZE = 16,
    SUMMARY_SIZE = 24,
    SCOPE_SIZE = 16,
};

/* The function scope is transitive over bit 0 of a context's propagation mask. */
static const uint8_t scope_types[DB_SCOPES] = {
    [DB_LEX_AWARE] = 0, [DB_POINT] = 1, [DB_EXECUTION] = 2, [DB_FUNCTION] = 3};

struct shared_records {
    size_t scopes;
    size_t formulas[PARTIALS];
};

static void add_metric(struct buffer *file, size_t record, const struct db_columns *columns,
                       uint32_t id, const struct shared_records *shared) {
    const struct db_metric *metric = &columns->of_metric[id];
    metadb_point_to_string(file, record, metrics_get(columns->metrics, id)->name);
    metadb_align(file);
    store_le64(file->items + record + 0x08, file->count);
    store_le16(file->items + record + 0x18, metric->scope_count);
    for (enum db_scope scope = 0; scope < DB_SCOPES; scope++) {
        if (!metric->has[scope])
            continue;
        buffer_add_le64(file, shared->scopes + scope * SCOPE_SIZE);
        buffer_add_le64(file, metric->ids[scope]);
    }
    store_le64(file->items + record + 0x10, file->count);
    store_le16(file->items + record + 0x1a,
               (uint16_t)(metric->scope_count * columns->partial_count));
    for (size_t position = 0; position < columns->partial_count; position++) {
        enum db_partial partial = columns->partials[position];
        for (enum db_scope scope = 0; scope < DB_SCOPES; scope++) {
            if (!metric->has[scope])
                continue;
            buffer_add_le64(file, shared->scopes + scope * SCOPE_SIZE);
            buffer_add_le64(file, shared->formulas[partial]);
            buffer_add_le16(file, (uint16_t)db_partials[partial].combine);
            buffer_add_le16(file, db_statistic_id(metric, scope, position));
            buffer_add_le32(file, 0);
        }
    }
}

void metadb_add_metrics(struct buffer *file, const struct db_columns *columns) {
    uint32_t count = 0;
    for (uint32_t id = 0; id < metrics_count(columns->metrics); id++)
        count += columns->of_metric[id].scope_count > 0;
    struct shared_records shared = {.scopes = file->count + HEADER_SIZE};
    size_t record = shared.scopes + DB_SCOPES * SCOPE_SIZE;
    buffer_add_le64(file, record);
    buffer_add_le32(file, count);
    buffer_add(file, (uint8_t[]){METRIC_SIZE, INSTANCE_SIZE, SUMMARY_SIZE, 0}, 4);
    buffer_add_le64(file, shared.scopes);
    buffer_add_le16(file, DB_SCOPES);
    buffer_add_u8(file, SCOPE_SIZE);
    array_extend(file, record + (size_t)count * METRIC_SIZE);
    for (enum db_scope scope = 0; scope < DB_SCOPES; scope++) {
        size_t at = shared.scopes + scope * SCOPE_SIZE;
        metadb_point_to_string(file, at, db_scope_names[scope]);
        file->items[at + 0x08] = scope_types[scope];
        file->items[at + 0x09] = scope == DB_FUNCTION ? 0 : UINT8_MAX;
    }
    for (enum db_partial partial = 0; partial < PARTIALS; partial++)
        shared.formulas[partial] = metadb_add_string(file, db_partials[partial].formula);
    for (uint32_t id = 0; id < metrics_count(columns->metrics); id++) {
        if (columns->of_metric[id].scope_count) {
            add_metric(file, record, columns, id, &shared);
            record += METRIC_SIZE;
        }
    }
}
