#include "format/experiment/costs.h"

#include "format/experiment/statement.h"

#include <math.h>

static struct row_index index_rows(const struct accumulator_table *table, size_t contexts) {
    struct row_index index = {table, accumulator_table_order(table),
                              allocate(contexts + 1, sizeof(uint32_t))};
    for (size_t row = 0; row < table->rows.count; row++)
        index.starts[table->rows.items[row].key + 1]++;
    for (size_t context = 0; context < contexts; context++)
        index.starts[context + 1] += index.starts[context];
    return index;
}

static bool lacks_own_cost(const struct costs *costs, uint32_t context) {
    const struct survey *survey = costs->survey;
    return costs->encloses[context] && (survey->dataset->stages & STAGE_DROP_PROFILES ||
                                        survey->marks.items[context] & CONTEXT_IS_STATEMENT);
}

/* A cost_holder for the statements whose own cost no profile gave. */
static uint32_t statement_without_cost(uint32_t context, const void *argument) {
    const struct costs *costs = argument;
    uint32_t statement = xml_statement_context(&costs->survey->dataset->tree, context);
    return lacks_own_cost(costs, statement) ? statement : COST_NOT_WANTED;
}

void costs_init(struct costs *costs, struct survey *survey) {
    const struct cct *tree = &survey->dataset->tree;
    survey_follow_tree(survey);
    *costs = (struct costs){.survey = survey, .encloses = allocate(cct_size(tree), sizeof(bool))};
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
        summaries_infer_own_costs(&survey->dataset->summaries, tree, statement_without_cost, costs,
                                  &survey->own_costs);
    costs->summaries = index_rows(&survey->dataset->summaries.table, cct_size(tree));
    costs->own = index_rows(&survey->own_costs, cct_size(tree));
}

void costs_free(struct costs *costs) {
    free(costs->summaries.rows);
    free(costs->summaries.starts);
    free(costs->own.rows);
    free(costs->own.starts);
    free(costs->encloses);
}

static const struct accumulator *unless_empty(const struct accumulator *accumulator) {
    return accumulator->count || accumulator->sum != 0 ? accumulator : NULL;
}

void costs_get(const struct costs *costs, uint32_t context, enum share share,
               struct shown_costs *shown) {
    bool is_surveyed = share == SHARE_OWN && costs->encloses[context];
    const struct row_index *index = is_surveyed ? &costs->own : &costs->summaries;
    shown->count = 0;
    for (uint32_t i = index->starts[context]; i < index->starts[context + 1]; i++) {
        const struct accumulator *row = accumulator_table_at(index->table, index->rows[i]);
        uint32_t metric = index->table->rows.items[index->rows[i]].metric;
        const struct accumulator *inclusive = NULL;
        const struct accumulator *exclusive = NULL;
        if (share != SHARE_OWN) {
            inclusive = unless_empty(&row[SUMMARY_INCLUSIVE]);
            exclusive = share == SHARE_WHOLE ? unless_empty(&row[SUMMARY_EXCLUSIVE]) : NULL;
        } else if (!cost_stays_on_frame(costs->survey, context, metric)) {
            inclusive = exclusive = unless_empty(is_surveyed ? row : &row[SUMMARY_EXCLUSIVE]);
        }
        if (inclusive || exclusive)
            array_push(shown, (struct shown_cost){metric, {inclusive, exclusive}});
    }
}
