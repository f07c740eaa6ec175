#include "format/experiment/element_summaries.h"

#include "format/experiment/statement.h"

#include <math.h>

static struct row_index index_rows(const struct accumulator_table *table, size_t contexts) {
    struct row_index rows = {table, accumulator_table_order(table),
                             allocate(contexts + 1, sizeof(uint32_t))};
    for (size_t row = 0; row < table->rows.count; row++)
        rows.starts[table->rows.items[row].key + 1]++;
    for (size_t context = 0; context < contexts; context++)
        rows.starts[context + 1] += rows.starts[context];
    return rows;
}

static bool lacks_own_cost(const struct element_summaries *costs, uint32_t context) {
    const struct profile_index *index = costs->index;
    return costs->encloses[context] && (index->dataset->stages & STAGE_DROP_PROFILES ||
                                        index->marks.items[context] & CONTEXT_IS_STATEMENT);
}

/* A cost_holder for the statements whose own cost no profile gave. */
static uint32_t statement_without_cost(uint32_t context, const void *argument) {
    const struct element_summaries *costs = argument;
    uint32_t statement = xml_statement_context(&costs->index->dataset->tree, context);
    return lacks_own_cost(costs, statement) ? statement : COST_NOT_WANTED;
}

void element_summaries_init(struct element_summaries *costs, struct profile_index *index) {
    const struct cct *tree = &index->dataset->tree;
    profile_index_follow_tree(index);
    *costs = (struct element_summaries){.index = index,
                                        .encloses = allocate(cct_size(tree), sizeof(bool))};
    bool must_infer = false;
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        if (cct_scope(tree, context)->relation != RELATION_ENCLOSED ||
            xml_statement_context(tree, context) != context)
            continue;
        uint32_t outer = xml_statement_context(tree, cct_parent(tree, context));
        costs->encloses[outer] = true;
        must_infer |= lacks_own_cost(costs, outer);
    }
    if (must_infer)
        summaries_infer_own_costs(&index->dataset->summaries, tree, statement_without_cost, costs,
                                  &index->own_costs);
    costs->summaries = index_rows(&index->dataset->summaries.table, cct_size(tree));
    costs->own = index_rows(&index->own_costs, cct_size(tree));
}

void element_summaries_free(struct element_summaries *costs) {
    free(costs->summaries.rows);
    free(costs->summaries.starts);
    free(costs->own.rows);
    free(costs->own.starts);
    free(costs->encloses);
}

static const struct accumulator *unless_empty(const struct accumulator *accumulator) {
    return accumulator->count || accumulator->sum != 0 ? accumulator : NULL;
}

void element_summaries_get(const struct element_summaries *costs, uint32_t context,
                           enum share share, struct shown_costs *shown) {
    bool is_from_profiles = share == SHARE_OWN && costs->encloses[context];
    const struct row_index *rows = is_from_profiles ? &costs->own : &costs->summaries;
    shown->count = 0;
    for (uint32_t i = rows->starts[context]; i < rows->starts[context + 1]; i++) {
        const struct accumulator *row = accumulator_table_at(rows->table, rows->rows[i]);
        uint32_t metric = rows->table->rows.items[rows->rows[i]].metric;
        const struct accumulator *inclusive = NULL;
        const struct accumulator *exclusive = NULL;
        if (share != SHARE_OWN) {
            inclusive = unless_empty(&row[SUMMARY_INCLUSIVE]);
            exclusive = share == SHARE_WHOLE ? unless_empty(&row[SUMMARY_EXCLUSIVE]) : NULL;
        } else if (!cost_stays_on_frame(costs->index, context, metric)) {
            exclusive = unless_empty(is_from_profiles ? row : &row[SUMMARY_EXCLUSIVE]);
            inclusive = exclusive;
        }
        if (inclusive || exclusive)
            array_push(shown, (struct shown_cost){metric, {inclusive, exclusive}});
    }
}
