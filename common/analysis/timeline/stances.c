#include "analysis/timeline/stances.h"

#include <math.h>

static inline bool waits(struct trace_record record) {
    return stance_of(record.context) >= STANCE_COLLECTIVE;
}

/* A stretch is records in a row that all wait, or of which none does. */
struct stretches {
    size_t count;
    uint32_t *starts; /* the first record of each, and then the number of records */
    double *samples;  /* how many sampling periods each lasts */
};

/* A record that is far shorter than a sample marks a switch of threads, and ends no stretch. */
static struct stretches list_stretches(const struct trace_record *records, size_t count,
                                       double period) {
    struct stretches list = {1, reallocate(NULL, count + 1, sizeof *list.starts),
                             reallocate(NULL, count, sizeof *list.samples)};
    uint64_t least = (uint64_t)ceil(period / 8);
    bool is_waiting = waits(records[0]);
    list.starts[0] = 0;
    for (uint32_t i = 1; i < count; i++) {
        bool is_long = i + 1 == count || records[i + 1].time - records[i].time >= least;
        bool starts = is_long & (waits(records[i]) != is_waiting);
        list.starts[list.count] = i;
        list.count += starts; /* without a branch, which could not be predicted */
        is_waiting ^= starts;
    }
    list.starts[list.count] = (uint32_t)count;
    for (size_t i = 0; i < list.count; i++) {
        uint64_t end = records[MIN(list.starts[i + 1], count - 1)].time;
        list.samples[i] = (double)(int64_t)(end - records[list.starts[i]].time) / period;
    }
    list.samples[list.count - 1]++;
    return list;
}

/* Threads are sampled at different moments. If a thread waits for a share p of the time, in pieces
 * that are shorter than a sample, then n samples in a row find it waiting with a chance of p^n, and
 * what the others seem to do meanwhile means nothing. Half of all stretches of waiting and of work
 * then have one sample. Where far fewer do, the waits are real. */
static double least_real_wait(const struct stretches *list, bool starts_waiting) {
    const double chance = 0.01;
    double samples[2] = {1, 1}; /* of work, and of waiting */
    size_t singles = 0;
    for (size_t i = 0; i < list->count; i++) {
        samples[(i + starts_waiting) % 2] += list->samples[i];
        singles += list->samples[i] < 1.5;
    }
    if (4 * singles < list->count)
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
    static const uint8_t brief[STANCES] = {[STANCE_COLLECTIVE] = STANCE_BRIEF_MPI,
                                           [STANCE_MESSAGE] = STANCE_BRIEF_MPI,
                                           [STANCE_BARRIER] = STANCE_BRIEF_WAIT,
                                           [STANCE_LOCK] = STANCE_BRIEF_WAIT};
    if (count == 0)
        return;
    prolong_waits(records, count);
    struct stretches list = list_stretches(records, count, period);
    double least = least_real_wait(&list, waits(records[0])) - 0.5;
    for (size_t i = 0, stretch = 0; i < count; i++) {
        stretch += i == list.starts[stretch + 1];
        uint32_t state = records[i].context;
        const uint32_t choices[2] = {state, brief[stance_of(state)]};
        records[i].context = choices[(list.samples[stretch] < least) & (choices[1] != 0)];
    }
    free(list.starts);
    free(list.samples);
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
            states[context] = counts ? stances[time.kind] : STANCE_UNCOUNTED_MPI;
        else
            states[context] =
                counts || stances[time.kind] == STANCE_ABSENT ? stances[time.kind] : STANCE_NONE;
    }
    return states;
}
