/* Turns a block of profile.db into each context's own costs: its `function` value less those of the
 * children that it encloses, or else its `execution` value less those of all its children.
 *
 * The files have no checksums, but they say everything twice. A cost counts in the `execution` of
 * each context on its path, so all of those add up to the own costs times their depths. Damage to
 * a value, to an id or to the tree upsets that balance. */
#include "format/metadb/read/parts.h"

#include <math.h>

/* As shares of the values concerned: what a subtraction may leave of equal sums, for which 7e-16
 * was seen, and how far a balance may be off. */
#define ROUNDING 1e-11
#define IMBALANCE 1e-9

struct value_reading {
    const struct stored_tree *tree;
    const struct stored_metrics *metrics;
    const struct stored_columns *columns;
    struct value_workspace *workspace;
    struct profile *profile;
};

/* The inner loop. Until settle_costs(), the contexts of the profile's values are ids. */
static inline bool take_group(const struct value_reading *reading, uint32_t id, const uint8_t *pair,
                              const uint8_t *end) {
    struct value_workspace *workspace = reading->workspace;
    struct profile *profile = reading->profile;
    const struct stored_column *columns = reading->columns->by_id.items;
    size_t column_count = reading->columns->by_id.count;
    bool is_listed =
        id < reading->tree->contexts.count && reading->tree->contexts.items[id].context;
    size_t first = profile->values.count;
    for (; pair < end; pair += SPARSE_SHORT_PAIR) {
        uint16_t key = load_le16(pair);
        double value = double_of_bits(load_le64(pair + sizeof key));
        if (key >= column_count || columns[key].use == USE_UNDEFINED)
            return false;
        struct stored_column column = columns[key];
        if (column.use == USE_COST && is_listed)
            profile->values.items[profile->values.count++] =
                (struct value){id, column.metric, {value}};
        else if (column.use == USE_CHECK &&
                 (is_listed || reading->metrics->list.items[column.metric].check_scope == DB_POINT))
            workspace->balances.items[column.metric].stored += value;
    }
    if (profile->values.count > first) {
        workspace->ranges.items[id] =
            (struct value_range){(uint32_t)first, (uint32_t)(profile->values.count - first)};
        array_push(&workspace->ids, id);
    }
    return true;
}

/* Ids must rise, and the groups must follow each other and take in every value. */
static bool take_groups(const struct value_reading *reading, const struct sparse_header *header) {
    const uint8_t *values = reading->workspace->values.items;
    const uint8_t *entry = reading->workspace->index.items;
    uint64_t start = 0;
    int64_t previous_id = -1;
    for (uint64_t left = header->group_count; left > 0; left--, entry += SPARSE_LONG_PAIR) {
        uint32_t id = load_le32(entry);
        uint64_t end =
            left > 1 ? load_le64(entry + SPARSE_LONG_PAIR + sizeof id) : header->value_count;
        if (id <= previous_id || end < start || end > header->value_count ||
            !take_group(reading, id, values + start * SPARSE_SHORT_PAIR,
                        values + end * SPARSE_SHORT_PAIR))
            return false;
        previous_id = id;
        start = end;
    }
    return start == header->value_count;
}

/* A parent mostly has the metrics of its child, so the search starts at the child's `offset`. It
 * has no value where those of its children cancel. */
static void subtract(const struct value_reading *reading, uint32_t parent, uint32_t offset,
                     uint32_t metric, double cost) {
    struct value_range range = reading->workspace->ranges.items[parent];
    struct value *values = reading->profile->values.items + range.first;
    for (uint32_t tried = 0; tried < range.count; tried++, offset++) {
        if (offset >= range.count)
            offset = 0;
        if (values[offset].metric == metric) {
            values[offset].cost -= cost;
            return;
        }
    }
    profile_add_cost(reading->profile, parent, metric, -cost);
    array_push(&reading->workspace->stored, cost);
}

static void subtract_children(const struct value_reading *reading) {
    struct value_workspace *workspace = reading->workspace;
    const struct profile *profile = reading->profile;
    size_t count = profile->values.count;
    array_reserve(&workspace->stored, count);
    workspace->stored.count = count;
    for (size_t i = 0; i < count; i++)
        workspace->stored.items[i] = profile->values.items[i].cost;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t id = profile->values.items[i].context;
        uint32_t metric = profile->values.items[i].metric;
        struct stored_context context = reading->tree->contexts.items[id];
        if (id && (context.is_enclosed ||
                   reading->metrics->list.items[metric].cost_scope == DB_EXECUTION))
            subtract(reading, context.parent, i - workspace->ranges.items[id].first, metric,
                     workspace->stored.items[i]);
    }
}

/* Drops what rounding has left, and moves the rest to the stream's contexts. */
static bool settle_costs(const struct value_reading *reading) {
    struct profile *profile = reading->profile;
    size_t kept = 0;
    for (size_t i = 0; i < profile->values.count; i++) {
        struct value value = profile->values.items[i];
        struct stored_context context = reading->tree->contexts.items[value.context];
        if (!cost_is_valid(value.cost))
            return false;
        if (fabs(value.cost) <= ROUNDING * fabs(reading->workspace->stored.items[i]))
            continue;
        bool counts_on_path =
            reading->metrics->list.items[value.metric].check_scope == DB_EXECUTION;
        double share = counts_on_path ? value.cost * context.depth : value.cost;
        reading->workspace->balances.items[value.metric].derived += share;
        reading->workspace->balances.items[value.metric].magnitude += fabs(share);
        value.context = context.context;
        profile->values.items[kept++] = value;
    }
    profile->values.count = kept;
    return true;
}

static bool check_balances(const struct value_reading *reading, struct error *error) {
    for (uint32_t metric = 0; metric < reading->metrics->list.count; metric++) {
        const struct metric_balance *balance = &reading->workspace->balances.items[metric];
        if (reading->metrics->list.items[metric].check_scope != DB_SCOPES &&
            !(fabs(balance->stored - balance->derived) <= IMBALANCE * balance->magnitude))
            return fail(error,
                        "damaged: the values of '%s' do not add up along the tree of meta.db",
                        metrics_get(&reading->metrics->descriptors, metric)->name);
    }
    return true;
}

static void reset_workspace(const struct value_reading *reading) {
    struct value_workspace *workspace = reading->workspace;
    array_extend(&workspace->ranges, reading->tree->contexts.count);
    while (workspace->ids.count)
        workspace->ranges.items[workspace->ids.items[--workspace->ids.count]] =
            (struct value_range){0};
    workspace->balances.count = 0;
    array_extend(&workspace->balances, reading->metrics->list.count);
}

bool stored_values_read(const struct value_block *block, const struct stored_tree *tree,
                        const struct stored_metrics *metrics, struct value_workspace *workspace,
                        struct profile *profile, struct error *error) {
    const struct value_reading reading = {tree, metrics, block->columns, workspace, profile};
    const struct sparse_header *header = &block->header;
    if (header->value_count > UINT32_MAX)
        return db_fail_damaged(error, "its values");
    if (!db_input_read(block->file, header->values_at, header->value_count, SPARSE_SHORT_PAIR,
                       &workspace->values, error) ||
        !db_input_read(block->file, header->index_at, header->group_count, SPARSE_LONG_PAIR,
                       &workspace->index, error))
        return false;
    reset_workspace(&reading);
    array_reserve(&profile->values, header->value_count);
    if (!take_groups(&reading, header))
        return fail(error, "damaged: its values have an impossible index or metric");
    subtract_children(&reading);
    if (!settle_costs(&reading))
        return fail(error, "damaged: a value is out of range");
    return check_balances(&reading, error);
}

void value_workspace_free(struct value_workspace *workspace) {
    array_free(&workspace->values);
    array_free(&workspace->index);
    array_free(&workspace->ranges);
    array_free(&workspace->ids);
    array_free(&workspace->stored);
    array_free(&workspace->balances);
}
