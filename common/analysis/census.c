#include "analysis/census.h"

#include "analysis/units.h"

#include <math.h>

static double total_of(struct inquiry *inquiry) {
    struct accumulator_table roots = {.width = SUMMARY_PARTS};
    for (size_t i = 0; i < inquiry->sums.cells.count; i++) {
        const struct cell *cell = &inquiry->sums.cells.items[i];
        if (cell->context == CCT_ROOT)
            accumulator_add(accumulator_table_row(&roots, 0, cell->metric), cell->inclusive);
    }
    double total = inquiry_value(inquiry, &roots, 0, SUMMARY_INCLUSIVE);
    accumulator_table_free(&roots);
    return total;
}

static double idle_total(const struct inquiry *inquiry) {
    struct profile idle = {0};
    struct accumulator total = {0};
    run_add_sums(inquiry->run, RUN_IDLE, inquiry->operands, &idle);
    for (size_t i = 0; i < idle.values.count; i++)
        accumulator_add(&total, idle.values.items[i].cost);
    profile_free(&idle);
    return total.sum;
}

struct census census_take(struct inquiry *inquiry) {
    const struct dataset *dataset = &inquiry->run->dataset;
    struct units ranks;
    units_list(&ranks, inquiry->run, inquiry->operands, ACROSS_RANKS);
    struct census census = {
        .total = total_of(inquiry), .threads = ranks.threads.count, .ranks = ranks.list.count};
    census.program = dataset->title ? dataset->title : "";
    for (size_t i = 0; i < ranks.threads.count; i++) {
        census.idle_threads += ranks.threads.items[i]->is_idle;
        if (ranks.threads.items[i]->program != ranks.threads.items[0]->program)
            census.program = "";
    }
    units_free(&ranks);
    census.idle_percent = metric_is_derived(inquiry_metric(inquiry))
                              ? NAN
                              : percent_of(idle_total(inquiry), census.total);
    for (uint32_t metric = 0; metric < metrics_count(&dataset->metrics); metric++) {
        size_t dropped = summaries_population(&dataset->summaries, metric).profiles;
        if (inquiry->operands[metric])
            census.threads = MAX(census.threads, dropped);
    }
    return census;
}
