#include "analysis/diagnosis/efficiency.h"

#include "analysis/timeline/thread_trace.h"

double thread_time_total(const struct thread_time *time) {
    double total = 0;
    for (unsigned activity = 0; activity < BUILT_IN_ACTIVITIES; activity++)
        total += time->of[activity];
    return total;
}

double thread_time_useful(const struct thread_time *time) {
    double useful = 0;
    for (unsigned activity = 0; activity < BUILT_IN_ACTIVITIES; activity++) {
        if (activity_is_useful(activity))
            useful += time->of[activity];
    }
    return useful;
}

bool thread_is_working(const struct run_thread *thread) {
    return (thread->role == THREAD_MAIN || thread->role == THREAD_WORKER) && !thread->is_sum;
}

static bool is_wall_time(const struct run *run, uint32_t metric) {
    return metric != NO_METRIC && run_metric(run, metric)->unit.quantity == QUANTITY_WALL_TIME;
}

static uint32_t choose_time(const struct run *run, uint32_t preferred) {
    const char *group = preferred == NO_METRIC ? "" : run_metric(run, preferred)->group;
    uint32_t chosen = NO_METRIC;
    unsigned best = 0;
    for (uint32_t id = 0; id < metrics_count(&run->dataset.metrics); id++) {
        const struct metric *metric = run_metric(run, id);
        if (!metric_is_thread_time(metric) || run->totals.items[id] <= 0)
            continue;
        unsigned merit = id == preferred ? 2 : 1;
        if (is_wall_time(run, id))
            merit += 2;
        if (strcmp(metric->group, group) == 0)
            merit += 4;
        if (merit > best) {
            best = merit;
            chosen = id;
        }
    }
    return chosen;
}

/* A GPU's trace spans only its operations. */
static double traced_seconds(const struct run_thread *const *threads, size_t count) {
    struct time_span all = {0};
    for (size_t i = 0; i < count; i++) {
        if (threads[i]->role != THREAD_GPU_STREAM)
            time_span_widen(&all, thread_span(threads[i]));
    }
    return all.start < all.end ? (double)(all.end - all.start) / 1e9 : NAN;
}

static bool is_one_program(const struct run_thread *const *threads, size_t count) {
    bool has_one_name = true;
    bool has_one_process = true; /* perf names each thread by itself */
    for (size_t i = 1; i < count; i++) {
        has_one_name &= threads[i]->program == threads[0]->program;
        has_one_process &= threads[i]->pid && threads[i]->pid == threads[0]->pid;
    }
    return has_one_name || has_one_process || threads[0]->rank != threads[count - 1]->rank;
}

/* The threads are those of one run. */
static struct efficiency measure(const struct run *run, uint32_t metric,
                                 const struct run_thread *const *threads, size_t count) {
    struct efficiency result = {.metric = metric, .longest = NAN, .greatest_useful = NAN};
    double all_useful = 0;
    for (size_t i = 0; !run->has_sums && i < count; i++) {
        const struct thread_time *time = run_thread_time(run, threads[i], metric);
        if (!time || !thread_is_working(threads[i]))
            continue;
        double seconds = metric_seconds(run_metric(run, metric));
        double useful = thread_time_useful(time) * seconds;
        result.longest = fmax(result.longest, thread_time_total(time) * seconds);
        all_useful += useful;
        result.threads++;
        if (!result.busiest || useful > result.greatest_useful) {
            result.busiest = threads[i];
            result.greatest_useful = useful;
        }
    }
    result.is_parallel = result.threads > 1 && is_one_program(threads, count);
    result.is_elapsed_from_traces = !is_wall_time(run, metric) || isnan(result.longest);
    result.elapsed = result.longest;
    if (result.is_elapsed_from_traces) {
        /* The first sample stands for time before the first record. */
        double traced = traced_seconds(threads, count);
        result.elapsed = result.longest > traced ? result.longest : traced;
    }
    result.mean_useful = result.threads ? all_useful / (double)result.threads : NAN;
    result.load_balance = percent_of(result.mean_useful, result.greatest_useful);
    result.communication = percent_of(result.greatest_useful, result.elapsed);
    result.parallel = percent_of(result.mean_useful, result.elapsed);
    return result;
}

static void update_mean(double *mean, double value, size_t count) {
    *mean += (value - *mean) / (double)count;
}

/* `count` takes in the new run. */
static void add_run(struct efficiency *mean, const struct efficiency *one, size_t count) {
    if (count == 1) {
        *mean = *one;
        return;
    }
    mean->threads += one->threads;
    mean->busiest = NULL;
    update_mean(&mean->elapsed, one->elapsed, count);
    update_mean(&mean->longest, one->longest, count);
    update_mean(&mean->mean_useful, one->mean_useful, count);
    update_mean(&mean->greatest_useful, one->greatest_useful, count);
    update_mean(&mean->load_balance, one->load_balance, count);
    update_mean(&mean->communication, one->communication, count);
    update_mean(&mean->parallel, one->parallel, count);
}

struct efficiency efficiency_of(const struct run *run, uint32_t preferred) {
    uint32_t metric = choose_time(run, preferred);
    struct efficiency result = measure(run, metric, NULL, 0);
    struct thread_sets sets;
    thread_sets_list(&sets, run, NULL, ACROSS_THREADS);
    const struct run_thread *const *threads = sets.threads.items;
    size_t run_count = 0;
    for (size_t first = 0, end = 0; first < sets.threads.count; first = end) {
        while (end < sets.threads.count && threads[end]->run == threads[first]->run)
            end++;
        struct efficiency one = measure(run, metric, threads + first, end - first);
        if (one.threads || metric == NO_METRIC || run->has_sums)
            add_run(&result, &one, ++run_count);
    }
    thread_sets_free(&sets);
    return result;
}
