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

/* Where the survey saw no profiles, the own cost is what the children leave of the inclusive one.
 * That gives the sum, but no other statistic. */
static void infer_own_costs(const struct costs *costs, struct accumulator_table *own) {
    const struct cct *tree = &costs->survey->dataset->tree;
    const struct accumulator_table *summaries = &costs->survey->dataset->summaries.table;
    size_t first_inferred = own->rows.count;
    for (size_t row = 0; row < summaries->rows.count; row++) {
        struct row_key key = summaries->rows.items[row];
        const uint32_t places[] = {key.key, cct_parent(tree, key.key)};
        for (size_t i = 0; i < (key.key == CCT_ROOT ? 1 : 2); i++) {
            uint32_t statement = xml_statement_context(tree, places[i]);
            if (!lacks_own_cost(costs, statement))
                continue;
            double sum = accumulator_table_at(summaries, row)[SUMMARY_INCLUSIVE].sum;
            struct accumulator *rest = accumulator_table_row(own, statement, key.metric);
            rest->sum += i == 0 ? sum : -sum;
            rest->greatest = MAX(rest->greatest, fabs(sum));
        }
    }
    for (size_t row = first_inferred; row < own->rows.count; row++) {
        struct accumulator *rest = accumulator_table_at(own, row);
        bool is_rounding = fabs(rest->sum) <= 1e-11 * rest->greatest;
        *rest = (struct accumulator){.sum = is_rounding ? 0 : rest->sum};
    }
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
        infer_own_costs(costs, &survey->own_costs);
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
