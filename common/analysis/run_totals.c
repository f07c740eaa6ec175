#include "analysis/run_totals.h"

/* 0 if any sum does not say how many it holds. */
static size_t count_threads(const struct metric_costs *costs) {
    const struct run *run = costs->run;
    size_t count = 0;
    if (!run_has_profiles(run)) {
        for (uint32_t id = 0; id < metrics_count(&run->dataset.metrics); id++) {
            struct population population = summaries_population(&run->dataset.summaries, id);
            if (costs->operands[id] && population.sums != SUMS_UNCOUNTED)
                count = MAX(count, population.profiles);
        }
        return count;
    }
    for (size_t i = 0; i < run->threads.count; i++) {
        const struct run_thread *thread = &run->threads.items[i];
        if (!run_thread_measures(run, thread, costs->operands))
            continue;
        if (thread->is_sum && thread->summed_threads == 0)
            return 0;
        count += thread->is_sum ? thread->summed_threads : 1;
    }
    return count;
}

static double helper_percent(const struct metric_costs *costs) {
    const struct run *run = costs->run;
    if (metric_is_derived(metric_costs_lead(costs)))
        return NAN;
    double helpers = run->helper_totals.items[costs->metric];
    double shown = run->totals.items[costs->metric];
    return percent_of(helpers, run->is_as_measured ? shown : shown + helpers);
}

struct run_totals run_totals_of(struct metric_costs *costs) {
    const struct run *run = costs->run;
    struct thread_sets ranks;
    thread_sets_list(&ranks, run, costs->operands, ACROSS_RANKS);
    struct run_totals totals = {
        .total = metric_costs_total(costs),
        .threads = count_threads(costs),
        .ranks = run->has_sums ? 0 : ranks.list.count,
        .runs = run->has_sums ? 0 : MAX(ranks.run_count, 1),
        .helper_threads = run->helper_count,
        .helper_percent = helper_percent(costs),
        .program = run->dataset.title ? run->dataset.title : "",
    };
    for (size_t i = 0; i < ranks.threads.count; i++) {
        if (ranks.threads.items[i]->program != ranks.threads.items[0]->program)
            totals.program = "";
    }
    for (size_t i = 0; i < run->threads.count; i++) {
        const struct run_thread *thread = &run->threads.items[i];
        if (thread->metric_count && !thread->is_sum && thread->role != THREAD_GPU_STREAM &&
            !run_thread_measures(run, thread, costs->operands))
            totals.other_threads++;
    }
    thread_sets_free(&ranks);
    return totals;
}

bool run_metric_is_worth_showing(const struct run *run, uint32_t id) {
    const struct metric *metric = run_metric(run, id);
    return metric->visibility != METRIC_INVISIBLE && metric_adds_up(metric) &&
           (run->totals.items[id] != 0 || metric_is_derived(metric));
}
