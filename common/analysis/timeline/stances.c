#include "analysis/timeline/stances.h"

#include <math.h>

static inline bool waits(struct trace_record record) {
    return stance_of(record.context) >= STANCE_COLLECTIVE;
}

/* Threads are sampled at different moments. If a thread waits for a share p of the time, in pieces
 * that are shorter than a sample, then n samples in a row find it waiting with a chance of p^n, and
 * what the others seem to do meanwhile means nothing. Half of all stretches of waiting and of work
 * then have one sample. Where far fewer do, the waits are real. */
static size_t least_real_wait(const struct trace_record *records, size_t count) {
    const double chance = 0.01;
    size_t waiting = 0;
    size_t stretches = 1;
    size_t singles = 0;
    for (size_t i = 1; i + 1 < count; i++) {
        bool starts = waits(records[i]) != waits(records[i - 1]);
        waiting += waits(records[i]);
        stretches += starts;
        singles += starts && waits(records[i]) != waits(records[i + 1]);
    }
    if (5 * singles < stretches)
        return 2;
    double by_chance = log(chance) / log(((double)waiting + 1) / ((double)count + 2));
    return (size_t)fmin(fmax(by_chance, 3), 20);
}

void stances_mark_brief(struct trace_record *records, size_t count) {
    size_t least = least_real_wait(records, count);
    for (size_t start = 0, end = 0; start < count; start = ++end) {
        while (end < count && waits(records[end]))
            end++;
        for (size_t i = start; end - start < least && i < end; i++) {
            enum stance stance = stance_of(records[i].context);
            if (stance == STANCE_COLLECTIVE || stance == STANCE_MESSAGE)
                records[i].context = STANCE_BRIEF_MPI;
            else if (stance == STANCE_BARRIER || stance == STANCE_LOCK)
                records[i].context = STANCE_BRIEF_WAIT;
        }
    }
}

/* By context: itself, or the inlined function, loop or line in it that has most of its time. A
 * trace of hpcrun names only the function that was called. The caller frees the list. */
static uint32_t *list_cores(const struct run *run) {
    const double most = 0.75;
    const struct cct *tree = &run->dataset.tree;
    double *time = allocate(cct_size(tree), sizeof *time);
    uint32_t *cores = allocate(cct_size(tree), sizeof *cores);
    uint32_t *frames = allocate(cct_size(tree), sizeof *frames);
    for (size_t i = 0; i < run->sums.rows.count; i++) {
        const struct metric *metric = run_metric(run, run->sums.rows.items[i].metric);
        if (metric_is_thread_time(metric))
            time[run->sums.rows.items[i].key] +=
                accumulator_table_at(&run->sums, i)->sum * metric_seconds(metric);
    }
    for (uint32_t context = (uint32_t)cct_size(tree); context-- > 1;) {
        if (cct_scope(tree, context)->relation != RELATION_CALLED)
            time[cct_parent(tree, context)] += time[context];
    }
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        bool is_called = cct_scope(tree, context)->relation == RELATION_CALLED;
        uint32_t frame = frames[context] = is_called ? context : frames[cct_parent(tree, context)];
        cores[context] = context;
        if (frame && time[context] > most * time[frame] &&
            activity_of(&run->activities, context) == activity_of(&run->activities, frame))
            cores[frame] = context;
    }
    free(frames);
    free(time);
    return cores;
}

uint32_t *stances_list_states(const struct run *run, const struct context_time *kinds,
                              const bool *counted) {
    static const uint8_t stances[TIME_KINDS] = {[TIME_COLLECTIVE] = STANCE_COLLECTIVE,
                                                [TIME_START_UP] = STANCE_START_UP,
                                                [TIME_MESSAGE] = STANCE_MESSAGE,
                                                [TIME_BARRIER] = STANCE_BARRIER,
                                                [TIME_LOCK] = STANCE_LOCK,
                                                [TIME_EVENT] = STANCE_ABSENT,
                                                [TIME_CHILD] = STANCE_NONE,
                                                [TIME_ABSENT] = STANCE_ABSENT};
    uint32_t *states = list_cores(run);
    for (uint32_t context = 0; context < cct_size(&run->dataset.tree); context++) {
        struct context_time time = kinds[context];
        bool counts = !counted || counted[context];
        if (time_holds_up(time.kind))
            states[context] = states[context] << STANCE_BITS | STANCE_WORKING;
        else if (time_is_mpi(time.kind))
            states[context] =
                counts ? time.entrance << STANCE_BITS | stances[time.kind] : STANCE_UNCOUNTED_MPI;
        else
            states[context] =
                counts || stances[time.kind] == STANCE_ABSENT ? stances[time.kind] : STANCE_NONE;
    }
    return states;
}
