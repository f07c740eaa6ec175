/* All ranks leave a barrier at about the same time, which gives each clock's offset. Offsets are
 * then raised until no message arrives before it was sent. If no offsets can achieve that, the
 * clocks drift, and the last barrier gives their rates. */
#include "format/otf2/clock_alignment.h"

#include "format/otf2/mpi_matching.h"

#include <math.h>

enum {
    MOST_PASSES = 8
};

#define MOST_DRIFT 1e-3
#define GREATEST_SHIFT INT64_C(2000000000000000000)

/* A rank's time t becomes t + shift + drift * (t - pivot). */
struct clock_change {
    int64_t shift;
    double drift;
    uint64_t pivot;
};

struct clock_aligner {
    struct event_trace *trace;
    struct clock_change *changes; /* by rank: those to be applied next */
    int64_t *shifts;              /* by rank: the sum of those that were */
};

static struct clock_change *change_of(const struct clock_aligner *aligner,
                                      const struct mpi_operation *operation) {
    return &aligner->changes[operation_rank(aligner->trace, operation)];
}

static uint64_t changed_time(struct clock_change change, uint64_t time) {
    double drifted = change.drift * (double)(int64_t)(time - change.pivot);
    int64_t shift = MAX(MIN(change.shift, GREATEST_SHIFT), -GREATEST_SHIFT) + (int64_t)drifted;
    return (uint64_t)MAX(MIN((int64_t)time + shift, LATEST_TIME), UINT32_MAX);
}

static void clear_changes(struct clock_aligner *aligner) {
    memset(aligner->changes, 0, aligner->trace->rank_count * sizeof *aligner->changes);
}

static void apply_changes(struct clock_aligner *aligner) {
    struct event_trace *trace = aligner->trace;
    for (size_t i = 0; i < trace->locations.count; i++) {
        struct trace_location *location = &trace->locations.items[i];
        if (location->has_no_rank)
            continue;
        struct clock_change change = aligner->changes[location->rank];
        struct interval_thread *thread = &location->thread;
        if (change.shift == 0 && change.drift == 0)
            continue;
        for (size_t at = 0; at < thread->trace.pending.count; at++) {
            struct trace_record *record = &thread->trace.pending.items[at];
            record->time = changed_time(change, record->time);
        }
        uint64_t start = changed_time(change, thread->start);
        if (location_is_rank(location))
            aligner->shifts[location->rank] += (int64_t)(start - thread->start);
        thread->start = start;
        thread->now = changed_time(change, thread->now);
    }
    clear_changes(aligner);
    mpi_find_latest(trace, NULL);
}

/* Raises each receiver's clock by as much as its messages come too early. False if none does. */
static bool raise_receivers(const struct event_trace *trace, int64_t *raises) {
    bool has_raised = false;
    for (size_t i = 0; i < trace->completions.count; i++) {
        const struct mpi_operation *taker = completed_operation(trace, i);
        const struct mpi_operation *source = operation_source(trace, taker);
        if (!source || operation_rank(trace, source) == operation_rank(trace, taker))
            continue;
        int64_t *own = &raises[operation_rank(trace, taker)];
        int64_t lead = (int64_t)(operation_begin(trace, source) - operation_end(trace, taker));
        int64_t needed = MIN(lead + raises[operation_rank(trace, source)], GREATEST_SHIFT);
        has_raised |= needed > *own;
        *own = MAX(*own, needed);
    }
    return has_raised;
}

/* False, with nothing changed, if no offsets put every message after its send. */
static bool restore_causality(struct clock_aligner *aligner) {
    struct event_trace *trace = aligner->trace;
    int64_t *raises = allocate(trace->rank_count, sizeof *raises);
    unsigned pass = 0;
    for (; pass < MOST_PASSES && raise_receivers(trace, raises); pass++)
        mpi_find_latest(trace, raises);
    for (uint32_t rank = 0; pass < MOST_PASSES && rank < trace->rank_count; rank++)
        aligner->changes[rank].shift = raises[rank];
    if (pass > 0)
        apply_changes(aligner);
    free(raises);
    return pass < MOST_PASSES;
}

/* Whether no rank can leave it before all have come. */
static bool holds_all_ranks(const struct event_trace *trace,
                            const struct collective_instance *instance) {
    const struct mpi_operation *operations = trace->operations.items;
    bool holds = instance->spans_run;
    for (uint32_t at = instance->first; holds && at != NO_POSITION; at = operations[at].next) {
        const struct mpi_operation *member = &operations[at];
        holds = (member->kind == OPERATION_BARRIER || member->kind == OPERATION_ALL_TO_ALL) &&
                member->posted == member->completed.in && member_gives(instance, member) &&
                operation_source(trace, member);
    }
    return holds;
}

/* The first or the last such collective, or NULL. */
static const struct collective_instance *find_meeting(const struct event_trace *trace,
                                                      bool is_last) {
    size_t count = trace->instances.count;
    for (size_t i = 0; i < count; i++) {
        const struct collective_instance *instance =
            &trace->instances.items[is_last ? count - 1 - i : i];
        if (holds_all_ranks(trace, instance))
            return instance;
    }
    return NULL;
}

/* Returns the time at which all ranks now leave the meeting. */
static uint64_t align_meeting(struct clock_aligner *aligner,
                              const struct collective_instance *meeting) {
    const struct event_trace *trace = aligner->trace;
    const struct mpi_operation *operations = trace->operations.items;
    uint64_t common = operation_end(trace, &operations[meeting->first]);
    for (uint32_t at = meeting->first; at != NO_POSITION; at = operations[at].next)
        change_of(aligner, &operations[at])->shift =
            (int64_t)(common - operation_end(trace, &operations[at]));
    apply_changes(aligner);
    return common;
}

/* MPI_Init, too, ends at about the same time on all ranks. */
static void align_starts(struct clock_aligner *aligner) {
    const struct event_trace *trace = aligner->trace;
    uint64_t common = 0;
    for (size_t i = 0; i < trace->locations.count; i++) {
        const struct trace_location *location = &trace->locations.items[i];
        if (!location_is_rank(location))
            continue;
        uint64_t start = location_records(location)[location->started].time;
        common = common ? common : start;
        aligner->changes[location->rank].shift = (int64_t)(common - start);
    }
    apply_changes(aligner);
}

static bool align_rates(struct clock_aligner *aligner, const struct collective_instance *last,
                        uint64_t pivot) {
    const struct event_trace *trace = aligner->trace;
    const struct mpi_operation *operations = trace->operations.items;
    double common = (double)(int64_t)(operation_end(trace, &operations[last->first]) - pivot);
    for (uint32_t at = last->first; at != NO_POSITION; at = operations[at].next) {
        double own = (double)(int64_t)(operation_end(trace, &operations[at]) - pivot);
        if (fabs(common - own) >= MOST_DRIFT * own) {
            clear_changes(aligner);
            return false;
        }
        *change_of(aligner, &operations[at]) = (struct clock_change){0, common / own - 1, pivot};
    }
    apply_changes(aligner);
    return true;
}

static void align(struct clock_aligner *aligner) {
    struct event_trace *trace = aligner->trace;
    const struct collective_instance *first = find_meeting(trace, false);
    uint64_t pivot = first ? align_meeting(aligner, first) : 0;
    if (!first && !trace->has_corrected_clocks)
        align_starts(aligner);
    if (!restore_causality(aligner) && first &&
        align_rates(aligner, find_meeting(trace, true), pivot))
        restore_causality(aligner);
    int64_t least = INT64_MAX;
    int64_t greatest = INT64_MIN;
    for (uint32_t rank = 0; rank < trace->rank_count; rank++) {
        least = MIN(least, aligner->shifts[rank]);
        greatest = MAX(greatest, aligner->shifts[rank]);
    }
    trace->faults.greatest_shift = (uint64_t)greatest - (uint64_t)least;
}

bool clocks_disagree(const struct event_trace *trace) {
    return trace->has_own_zeros ||
           trace->faults.greatest_lead > (trace->has_corrected_clocks ? CLOCK_TOLERANCE : 0);
}

void clocks_align(struct event_trace *trace) {
    struct clock_aligner aligner = {trace, allocate(trace->rank_count, sizeof *aligner.changes),
                                    allocate(trace->rank_count, sizeof *aligner.shifts)};
    align(&aligner);
    free(aligner.changes);
    free(aligner.shifts);
}
