#include "analysis/inquiry.h"

#include "base/text.h"
#include "cct/made_up_names.h"

#include <math.h>
#include <strings.h>

static bool find_operands(struct inquiry *inquiry, struct error *error) {
    const struct metrics *metrics = &inquiry->run->dataset.metrics;
    if (inquiry->metric == NO_METRIC || !metric_is_derived(inquiry_metric(inquiry))) {
        for (uint32_t id = 0; id < metrics_count(metrics); id++)
            inquiry->operands[id] = inquiry->metric == NO_METRIC || id == inquiry->metric;
        return true;
    }
    if (!derived_metrics_bind(&inquiry->derived, metrics, error))
        return false;
    while (inquiry->derived.list.items[inquiry->formula].metric != inquiry->metric)
        inquiry->formula++;
    const struct formula *formula = &inquiry->derived.list.items[inquiry->formula].formula;
    for (size_t i = 0; i < formula->steps.count; i++) {
        const struct formula_step *step = &formula->steps.items[i];
        if (step->operation == FORMULA_METRIC)
            inquiry->operands[step->metric] = metric_is_cost(metrics_get(metrics, step->metric));
    }
    return true;
}

/* RETCNT will not do: it has only the returns from frames that a sample met. */
static bool counts_calls(const struct metric *metric, const char *group) {
    return metric_is_cost(metric) && strcmp(metric->group, group) == 0 &&
           strcasecmp(metric_name_in_group(metric), "calls") == 0;
}

static void find_calls(struct inquiry *inquiry) {
    const struct metrics *metrics = &inquiry->run->dataset.metrics;
    for (uint32_t id = 0; id < metrics_count(metrics); id++) {
        if (inquiry->metric != NO_METRIC && id != inquiry->metric &&
            counts_calls(metrics_get(metrics, id), inquiry_metric(inquiry)->group))
            inquiry->calls = id;
        inquiry->wanted[id] = inquiry->operands[id] || id == inquiry->calls;
    }
}

static void list_visits(struct inquiry *inquiry, const struct profile *sums) {
    bool *has_own_cost = allocate(cct_size(inquiry->tree), sizeof *has_own_cost);
    for (size_t i = 0; i < sums->values.count; i++)
        has_own_cost[sums->values.items[i].context] = true;
    struct walk_step *steps = cct_preorder(inquiry->tree, has_own_cost);
    for (uint32_t i = 0; i < steps[0].end; i++)
        array_push(&inquiry->visits,
                   (struct visit){steps[i].context, steps[i].end, has_own_cost[steps[i].context]});
    free(steps);
    free(has_own_cost);
}

const char *inquiry_file(const struct inquiry *inquiry, const struct scope *scope) {
    const char *file = cct_name(inquiry->tree, scope->file);
    return file_name_is_made_up(file) ? "" : file;
}

static void list_functions(struct inquiry *inquiry) {
    struct frames *frames = &inquiry->frames;
    const struct scopes *scopes = inquiry->tree->scopes;
    frames_follow(frames, scopes);
    array_push(&inquiry->functions, place_named("<no function>"));
    for (uint32_t frame = 1; frame < frames->list.count; frame++) {
        const struct scope *scope = scopes_get(scopes, frames->list.items[frame].scope);
        const char *file = inquiry_file(inquiry, scope);
        struct place place = {.name = frames_name(frames, frame),
                              .file = file,
                              .module = frames_module(frames, frame),
                              .line = *file ? scope->line : 0,
                              .is_inlined = scope->relation == RELATION_INLINED};
        array_push(&inquiry->functions, place);
    }
}

bool inquiry_init(struct inquiry *inquiry, const struct run *run, uint32_t metric,
                  struct error *error) {
    const struct metrics *metrics = &run->dataset.metrics;
    *inquiry = (struct inquiry){.run = run,
                                .tree = &run->dataset.tree,
                                .metric = metric,
                                .calls = NO_METRIC,
                                .operands = allocate(metrics_count(metrics), sizeof(bool)),
                                .wanted = allocate(metrics_count(metrics), sizeof(bool))};
    if (!find_operands(inquiry, error))
        return false;
    find_calls(inquiry);
    struct profile sums = {0};
    run_add_sums(run, RUN_BUSY, inquiry->wanted, &sums);
    run_add_sums(run, RUN_IDLE, inquiry->wanted, &sums);
    propagation_run(&inquiry->sums, inquiry->tree, metrics, &sums);
    list_visits(inquiry, &sums);
    inquiry->is_whole = metric == NO_METRIC || inquiry_has_shares(inquiry);
    for (size_t i = 0; i < sums.values.count; i++)
        inquiry->is_whole &= sums.values.items[i].cost == floor(sums.values.items[i].cost);
    profile_free(&sums);
    list_functions(inquiry);
    return true;
}

void inquiry_free(struct inquiry *inquiry) {
    free(inquiry->operands);
    free(inquiry->wanted);
    derived_metrics_free(&inquiry->derived);
    propagation_free(&inquiry->sums);
    array_free(&inquiry->visits);
    frames_free(&inquiry->frames);
    array_free(&inquiry->functions);
}

double inquiry_value(struct inquiry *inquiry, const struct accumulator_table *table, uint32_t key,
                     enum summary_part part) {
    if (!metric_is_derived(inquiry_metric(inquiry))) {
        const struct accumulator *row = accumulator_table_find(table, key, inquiry->metric);
        return row ? row[part].sum : 0;
    }
    double value;
    if (derived_metrics_evaluate(&inquiry->derived, inquiry->formula, table, key, part, &value))
        return value;
    return NAN;
}
