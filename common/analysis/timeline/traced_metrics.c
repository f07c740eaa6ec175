#include "analysis/timeline/traced_metrics.h"

#include "analysis/timeline/timeline_bins.h"

static bool add_metric(struct run *run, const char *wanted, const char *description,
                       struct error *error) {
    struct metrics *metrics = &run->dataset.metrics;
    char *name = copy_string(wanted);
    uint32_t id;
    while (metrics_find(metrics, name, &id))
        replace_string(&name, format_string("TRACED %s", name));
    struct metric metric = {name, description, .period = 1, .visibility = METRIC_SHOWN,
                            .shows_percent = true};
    bool done = metrics_add(metrics, &metric, &id, error);
    free(name);
    array_extend(&run->totals, metrics_count(metrics));
    array_extend(&run->samples, metrics_count(metrics));
    array_extend(&run->helper_totals, metrics_count(metrics));
    return done;
}

/* Threads mostly share the list of the one before. */
static void extend_metric_lists(struct run *run, const struct traced_metrics *traced,
                                uint32_t first) {
    struct run_thread before = {0};
    size_t start = SIZE_MAX;
    for (size_t i = 0; i < run->threads.count; i++) {
        struct run_thread *thread = &run->threads.items[i];
        if (!traced->is_measured(thread))
            continue;
        if (start == SIZE_MAX || thread->first_metric != before.first_metric ||
            thread->metric_count != before.metric_count) {
            start = run->metric_lists.count;
            for (size_t at = 0; at < thread->metric_count; at++) {
                uint32_t metric = run->metric_lists.items[thread->first_metric + at];
                array_push(&run->metric_lists, metric);
            }
            for (uint32_t at = 0; at < traced->count; at++)
                array_push(&run->metric_lists, first + at);
        }
        before = *thread;
        thread->first_metric = start;
        thread->metric_count += traced->count;
    }
}

bool run_find_or_add_metrics(struct run *run, const struct traced_metrics *traced, uint32_t *first,
                             struct error *error) {
    size_t count = metrics_count(&run->dataset.metrics);
    for (*first = 0; *first < count; ++*first) {
        if (strcmp(run_metric(run, *first)->description, traced->description) == 0 &&
            *first + traced->count <= count)
            return true;
    }
    for (size_t i = 0; i < traced->count; i++) {
        if (!add_metric(run, traced->names[i], traced->description, error))
            return false;
    }
    extend_metric_lists(run, traced, *first);
    return true;
}

void run_add_seconds(struct run *run, uint32_t context, uint32_t metric, double seconds) {
    if (seconds == 0)
        return;
    run_add_to_sum(run, (struct value){context, metric, {seconds}});
    run->totals.items[metric] += seconds;
}

static bool is_traced(const struct run_thread *thread) {
    return trace_exists(&thread->trace);
}

/* The time of one window, while it is added. */
struct window_tally {
    struct run *run;
    uint32_t metric;
    struct timeline_bins bins;
    struct profile values;
};

static bool add_thread(struct window_tally *tally, struct run_thread *thread, struct error *error) {
    struct run *run = tally->run;
    tally->values.values.count = 0;
    if (!timeline_bins_add(&tally->bins, thread, error) ||
        (run->keeps_values &&
         !spool_load_values(&run->spool, thread->values, &tally->values, error)))
        return false;
    const struct bin_list *list = timeline_bins_column(&tally->bins, 0);
    for (size_t i = 0; i < list->count; i++) {
        struct bin bin = list->items[i];
        double seconds = (double)bin.nanoseconds / 1e9;
        run_add_seconds(run, bin.key, tally->metric, seconds);
        profile_add_cost(&tally->values, bin.key, tally->metric, seconds);
    }
    return !run->keeps_values ||
           spool_store_values(&run->spool, &tally->values, &thread->values, error);
}

/* Traces name the entry of a function, not the line that ran, so the function is charged. */
static bool add_threads(struct window_tally *tally, const struct timeline *timeline,
                        struct error *error) {
    struct run *run = tally->run;
    size_t count = cct_size(&run->dataset.tree);
    uint32_t *frames = allocate(count, sizeof *frames);
    for (uint32_t context = 1; context < count; context++)
        frames[context] = cct_frame(&run->dataset.tree, context);
    struct bin_request request = {run,
                                  frames,
                                  count,
                                  .from = nanoseconds_of(timeline->from),
                                  .to = nanoseconds_of(timeline->to),
                                  .columns = 1,
                                  .is_quiet = true};
    const struct thread_sets *sets = &timeline->sets;
    bool done = true;
    for (size_t set = 0; done && set < sets->list.count; set++) {
        const struct thread_set *members = &sets->list.items[set];
        for (size_t i = members->first; done && i < members->first + members->count; i++) {
            size_t thread = (size_t)(sets->threads.items[i] - run->threads.items);
            timeline_bins_start(&tally->bins, &request, timeline->origins[members->run_number]);
            done = !is_traced(sets->threads.items[i]) ||
                   add_thread(tally, &run->threads.items[thread], error);
        }
    }
    free(frames);
    return done;
}

bool run_add_window(struct run *run, const struct timeline *timeline, uint32_t *metric,
                    struct error *error) {
    char *name = format_string("FROM %.6g TO %.6g (sec)", timeline->from, timeline->to);
    char *description = format_string("Wall-clock time in the traces, as of --time %.9g:%.9g",
                                      timeline->from, timeline->to);
    const char *const names[] = {name};
    struct window_tally tally = {.run = run};
    bool done = run_find_or_add_metrics(
        run, &(struct traced_metrics){names, 1, description, is_traced}, &tally.metric, error);
    done = done && (run->totals.items[tally.metric] > 0 || add_threads(&tally, timeline, error));
    *metric = tally.metric;
    timeline_bins_free(&tally.bins);
    profile_free(&tally.values);
    free(name);
    free(description);
    return done;
}
