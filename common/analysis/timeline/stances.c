#include "analysis/timeline/stances.h"

#include <math.h>

static inline bool waits(struct trace_record record) {
    return stance_of(record.context) >= STANCE_COLLECTIVE;
}

/* Records in a row that all wait, or of which none does. */
struct stretch {
    size_t start, end;
    double samples; /* its length in those */
};

/* A record that is far shorter than a sample marks a switch of threads, and ends no stretch. */
static inline struct stretch stretch_from(const struct trace_record *records, size_t count,
                                          size_t start, double period) {
    size_t end = start + 1;
    while (end < count &&
           (waits(records[end]) == waits(records[start]) ||
            (end + 1 < count && (double)(records[end + 1].time - records[end].time) < period / 8)))
        end++;
    double length = (double)(records[MIN(end, count - 1)].time - records[start].time);
    return (struct stretch){start, end, length / period + (end == count)};
}

/* Threads are sampled at different moments. If a thread waits for a share p of the time, in pieces
 * that are shorter than a sample, then n samples in a row find it waiting with a chance of p^n, and
 * what the others seem to do meanwhile means nothing. Half of all stretches of waiting and of work
 * then have one sample. Where far fewer do, the waits are real. */
static double least_real_wait(const struct trace_record *records, size_t count, double period) {
    const double chance = 0.01;
    double samples[2] = {1, 1}; /* of work, and of waiting */
    size_t stretches = 0;
    size_t singles = 0;
    for (struct stretch at = {0}; at.end < count; stretches++) {
        at = stretch_from(records, count, at.end, period);
        samples[waits(records[at.start])] += at.samples;
        singles += at.samples < 1.5;
    }
    if (4 * singles < stretches)
        return 2;
    return fmin(fmax(log(chance) / log(samples[1] / (samples[0] + samples[1])), 3), 20);
}

/* A runtime spins for a while, and then lets the thread sleep, which CPU time does not sample. */
static void prolong_waits(struct trace_record *records, size_t count) {
    for (size_t i = 1; i < count; i++) {
        enum stance before = stance_of(records[i - 1].context);
        if (records[i].context == STANCE_ABSENT &&
            (before == STANCE_BARRIER || before == STANCE_LOCK))
            records[i].context = records[i - 1].context;
    }
}

void stances_revise(struct trace_record *records, size_t count, double period) {
    prolong_waits(records, count);
    double least = least_real_wait(records, count, period) - 0.5;
    for (struct stretch at = {0}; at.end < count;) {
        at = stretch_from(records, count, at.end, period);
        for (size_t i = at.start; at.samples < least && i < at.end; i++) {
            enum stance stance = stance_of(records[i].context);
            if (stance == STANCE_COLLECTIVE || stance == STANCE_MESSAGE)
                records[i].context = STANCE_BRIEF_MPI;
            else if (stance == STANCE_BARRIER || stance == STANCE_LOCK)
                records[i].context = STANCE_BRIEF_WAIT;
        }
    }
}

/* By context: itself, or the inlined function, loop or line in it that has most of its time. A
 * trace of hpcrun names only the function that was called, by its frame or by its entry, which has
 * no time. The caller frees the list. */
static uint32_t *list_cores(const struct run *run) {
    const double most = 0.75;
    const struct cct *tree = &run->dataset.tree;
    double *time = allocate(cct_size(tree), sizeof *time);
    uint32_t *cores = allocate(cct_size(tree), sizeof *cores);
    uint32_t *frames = allocate(cct_size(tree), sizeof *frames);
    for (size_t i = 0; i < run->sums.count; i++) {
        const struct metric *metric = run_metric(run, run->sums.items[i].metric);
        if (metric_is_thread_time(metric))
            time[run->sums.items[i].context] += run->sums.items[i].cost * metric_seconds(metric);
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
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        if (time[context] == 0 && time[frames[context]] > 0)
            cores[context] = cores[frames[context]];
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
        else if (time.is_brief && counts)
            states[context] = STANCE_BRIEF_MPI;
        else if (time_is_mpi(time.kind))
            states[context] =
                counts ? time.entrance << STANCE_BITS | stances[time.kind] : STANCE_UNCOUNTED_MPI;
        else
            states[context] =
                counts || stances[time.kind] == STANCE_ABSENT ? stances[time.kind] : STANCE_NONE;
    }
    return states;
}
