#include "analysis/timeline/exact_blame.h"

#include <math.h>

/* What a metric says about waiting, if anything. */
struct wait_metric {
    bool is_waiting, is_blame;
};

static void mark_metric(const struct run *run, struct wait_metric *list, const char *name,
                        struct wait_metric meaning) {
    uint32_t metric;
    if (name && metrics_find(&run->dataset.metrics, name, &metric))
        list[metric] = meaning;
}

/* By metric. The caller frees the list. */
static struct wait_metric *list_wait_metrics(const struct run *run) {
    struct wait_metric *list = allocate(metrics_count(&run->dataset.metrics), sizeof *list);
    for (unsigned kind = 0; kind < WAIT_KINDS; kind++) {
        const struct wait_names *names = &wait_names[kind];
        struct wait_metric blame = {.is_blame = true};
        mark_metric(run, list, names->waiting, (struct wait_metric){.is_waiting = true});
        mark_metric(run, list, names->blame, blame);
        mark_metric(run, list, names->delay, blame);
        mark_metric(run, list, names->long_term_delay, blame);
    }
    return list;
}

/* The number of ranks if the main threads of all of them measure such a metric, and else 0. */
static size_t count_ranks_that_measure(const struct run *run, const bool *wanted) {
    size_t count = 0;
    for (size_t i = 0; i < run->threads.count; i++) {
        const struct run_thread *thread = &run->threads.items[i];
        if (thread->role != THREAD_MAIN || thread->has_no_rank)
            continue;
        if (!run_thread_measures(run, thread, wanted))
            return 0;
        count++;
    }
    return count;
}

bool run_has_exact_blame(const struct run *run) {
    size_t count = metrics_count(&run->dataset.metrics);
    struct wait_metric *metrics = list_wait_metrics(run);
    bool *is_blame = allocate(count, sizeof *is_blame);
    for (size_t metric = 0; metric < count; metric++)
        is_blame[metric] = metrics[metric].is_blame;
    bool has = count_ranks_that_measure(run, is_blame) > 0;
    free(is_blame);
    free(metrics);
    return has;
}

bool exact_blame_applies(const struct sweep_request *request) {
    const struct run *run = request->run;
    if (request->from > 0 || isfinite(request->to) || !run_has_exact_blame(run))
        return false;
    for (uint32_t context = 1; request->counted && context < cct_size(&run->dataset.tree);
         context++) {
        if (activity_of(&run->activities, context) == ACTIVITY_MPI && !request->counted[context])
            return false;
    }
    return true;
}

static void add_sums(struct blame_sweep *sweep, const struct wait_metric *metrics) {
    const struct run *run = sweep->request.run;
    double in_mpi = 0;
    for (size_t i = 0; i < run->sums.count; i++) {
        struct value own = run->sums.items[i];
        struct context_time time = sweep->request.kinds[own.context];
        struct wait_metric meaning = metrics[own.metric];
        double seconds = own.cost;
        bool communicates = time.kind == TIME_COLLECTIVE || time.kind == TIME_MESSAGE;
        if (meaning.is_blame && seconds > 0) {
            sweep->contexts[own.context].of[BLAME_MPI] += seconds;
        } else if (meaning.is_waiting) {
            in_mpi -= communicates ? seconds : 0;
        } else if (communicates && metric_is_thread_time(run_metric(run, own.metric))) {
            in_mpi += seconds * metric_seconds(run_metric(run, own.metric));
        }
    }
    sweep->all_in_mpi = fmax(in_mpi, 0);
}

static bool add_threads(struct blame_sweep *sweep, const struct wait_metric *metrics,
                        struct error *error) {
    const struct run *run = sweep->request.run;
    struct profile profile = {0};
    bool done = true;
    for (uint32_t i = 0; done && i < run->threads.count; i++) {
        profile.values.count = 0;
        done = spool_load_values(&run->spool, run->threads.items[i].values, &profile, error);
        for (size_t at = 0; done && at < profile.values.count; at++) {
            struct value value = profile.values.items[at];
            if (!metrics[value.metric].is_blame || value.cost <= 0)
                continue;
            vote_add(&sweep->contexts[value.context].rank, run->threads.items[i].rank, value.cost);
            value.metric = BLAME_MPI;
            if (sweep->request.keeps_threads)
                array_push(&sweep->by_thread[i], value);
        }
    }
    profile_free(&profile);
    return done;
}

bool exact_blame_add(struct blame_sweep *sweep, struct error *error) {
    struct wait_metric *metrics = list_wait_metrics(sweep->request.run);
    add_sums(sweep, metrics);
    bool done = !sweep->request.run->keeps_values || add_threads(sweep, metrics, error);
    free(metrics);
    return done;
}

bool run_find_replay(const struct run *run, double figures[REPLAY_FIGURES]) {
    bool *wanted = allocate(metrics_count(&run->dataset.metrics), sizeof *wanted);
    bool has_all = true;
    for (size_t figure = 0; has_all && figure < REPLAY_FIGURES; figure++) {
        uint32_t metric;
        has_all = metrics_find(&run->dataset.metrics, replay_metric_names[figure], &metric);
        if (!has_all)
            break;
        wanted[metric] = true;
        size_t ranks = count_ranks_that_measure(run, wanted);
        wanted[metric] = false;
        has_all = ranks > 0 && run->totals.items[metric] > 0;
        figures[figure] = run->totals.items[metric] / (double)MAX(ranks, 1);
    }
    free(wanted);
    return has_all;
}
