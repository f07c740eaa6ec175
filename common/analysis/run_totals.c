#include "analysis/run_totals.h"

#include "analysis/diagnosis/efficiency.h"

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

/* A rank that crashed, or whose files were not copied, leaves a gap. */
static void count_missing_ranks(const struct run *run, struct run_totals *totals) {
    struct thread_sets ranks;
    thread_sets_list(&ranks, run, NULL, ACROSS_RANKS);
    for (size_t i = 0; i < ranks.list.count; i++) {
        const struct run_thread *rank = &ranks.list.items[i].common;
        bool is_first = i == 0 || ranks.list.items[i - 1].common.run != rank->run;
        bool is_last = i + 1 == ranks.list.count || ranks.list.items[i + 1].common.run != rank->run;
        uint32_t expected = is_first ? 0 : ranks.list.items[i - 1].common.rank + 1;
        if (rank->has_no_rank || (is_first && is_last) || rank->rank == expected)
            continue;
        if (!totals->missing_ranks)
            totals->first_missing = expected;
        totals->missing_ranks += rank->rank - expected;
    }
    thread_sets_free(&ranks);
}

struct run_totals run_totals_of(struct metric_costs *costs) {
    const struct run *run = costs->run;
    struct thread_sets ranks;
    thread_sets_list(&ranks, run, costs->operands, ACROSS_RANKS);
    struct run_totals totals = {
        .total = metric_costs_total(costs),
        .threads = count_threads(costs),
        .ranks = run->has_sums_of_ranks ? 0 : ranks.list.count,
        .runs = run->has_sums ? 0 : MAX(ranks.run_count, 1),
        .has_no_ranks = run->has_no_ranks,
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
    if (!run->has_sums_of_ranks)
        count_missing_ranks(run, &totals);
    return totals;
}

bool run_metric_is_worth_showing(const struct run *run, uint32_t id) {
    const struct metric *metric = run_metric(run, id);
    return metric->visibility != METRIC_INVISIBLE && metric_adds_up(metric) &&
           (run->totals.items[id] != 0 || metric_is_derived(metric));
}

static const double LEAST_SHARE = 0.05; /* of the busiest thread's time */
static const double NEARLY_ALL = 0.9;

static double busy_time(const struct thread_time *time) {
    return thread_time_total(time) - time->of[ACTIVITY_WAITING];
}

/* An OpenMP worker has its CPU even if it is given no work. */
static bool takes_part(const struct thread_time *time, double busiest) {
    return time->of[ACTIVITY_OPENMP] > 0 || busy_time(time) >= LEAST_SHARE * busiest;
}

static size_t count_working(const struct run *run, const struct run_thread *const *threads,
                            size_t count, uint32_t timer) {
    static const struct thread_time no_time = {0};
    const struct thread_time *main_time = &no_time;
    double busiest = 0;
    double longest_other = 0;
    for (size_t i = 0; i < count; i++) {
        const struct thread_time *time = run_thread_time(run, threads[i], timer);
        if (!time || !thread_is_working(threads[i]))
            continue;
        busiest = fmax(busiest, busy_time(time));
        if (threads[i]->thread != 0)
            longest_other = fmax(longest_other, thread_time_total(time));
        else if (thread_time_total(time) > thread_time_total(main_time))
            main_time = time;
    }
    bool main_oversees = longest_other >= LEAST_SHARE * busiest && longest_other > 0 &&
                         main_time->of[ACTIVITY_WAITING] >= NEARLY_ALL * longest_other;
    size_t working = 0;
    for (size_t i = 0; i < count; i++) {
        const struct thread_time *time = run_thread_time(run, threads[i], timer);
        if (!thread_is_working(threads[i]) || (main_oversees && time == main_time))
            continue;
        working += !time || takes_part(time, busiest);
    }
    return MAX(working, 1);
}

struct run_size run_size_of(const struct metric_costs *costs, uint32_t timer) {
    if (costs->run->has_sums)
        return (struct run_size){0};
    struct thread_sets ranks;
    thread_sets_list(&ranks, costs->run, costs->operands, ACROSS_RANKS);
    struct run_size size = {.ranks = ranks.list.count};
    for (size_t i = 0; i < ranks.list.count; i++) {
        const struct thread_set *rank = &ranks.list.items[i];
        size.threads +=
            count_working(costs->run, ranks.threads.items + rank->first, rank->count, timer);
    }
    thread_sets_free(&ranks);
    return size;
}
