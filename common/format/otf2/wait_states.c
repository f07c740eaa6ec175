#include "format/otf2/wait_states.h"

#include "base/workers.h"
#include "format/otf2/clock_alignment.h"
#include "format/otf2/mpi_matching.h"

/* The record at which a location last met someone. */
struct last_meeting {
    uint32_t location; /* so that the entries of earlier locations need not be cleared */
    uint32_t record;
};

/* Goes through the locations from `position` to `end`. */
struct wait_finder {
    struct event_trace *trace;
    uint32_t position, end;
    uint32_t next_wait;
    uint64_t early_arrivals, greatest_lead;
    struct trace_location *location;
    struct last_meeting *peers, *communicators;
    uint32_t met_all;
    uint32_t last_rank; /* to finish */
};

static uint32_t met_at(const struct wait_finder *finder, struct last_meeting meeting) {
    return meeting.location == finder->position ? meeting.record : 0;
}

static void meet(struct wait_finder *finder, uint32_t peer, uint32_t record) {
    finder->peers[peer] =
        (struct last_meeting){finder->position, MAX(record, met_at(finder, finder->peers[peer]))};
}

static enum wait_kind kind_of_wait(const struct mpi_operation *operation) {
    static const uint8_t kinds[] = {
        [OPERATION_SEND] = WAIT_LATE_RECEIVER,        [OPERATION_RECEIVE] = WAIT_LATE_SENDER,
        [OPERATION_BARRIER] = WAIT_AT_BARRIER,        [OPERATION_ALL_TO_ALL] = WAIT_AT_ALL_TO_ALL,
        [OPERATION_ONE_TO_ALL] = WAIT_LATE_BROADCAST, [OPERATION_ALL_TO_ONE] = WAIT_EARLY_REDUCE,
    };
    return kinds[operation->kind];
}

/* The operation that this one depends on, or NULL if there is none that can be believed. */
static const struct mpi_operation *awaited_by(struct wait_finder *finder,
                                              const struct mpi_operation *operation) {
    const struct event_trace *trace = finder->trace;
    if (operation->kind == OPERATION_SEND)
        return late_receiver_of(trace, operation);
    const struct mpi_operation *source = operation_source(trace, operation);
    if (!source)
        return NULL;
    uint64_t sent = operation_begin(trace, source);
    uint64_t arrived = operation_end(trace, operation);
    if (sent > arrived) {
        finder->early_arrivals++;
        finder->greatest_lead = MAX(finder->greatest_lead, sent - arrived);
    }
    return sent > arrived + CLOCK_TOLERANCE ? NULL : source;
}

/* False if the operation did not wait. Collectives go by their own events, messages by the calls.
 */
static bool measure_wait(const struct wait_finder *finder, const struct mpi_operation *operation,
                         const struct mpi_operation *awaited, struct wait_state *wait) {
    const struct event_trace *trace = finder->trace;
    *wait = (struct wait_state){.record = operation->completed.in,
                                .cause_record = awaited->posted,
                                .cause = awaited->location,
                                .kind = (uint8_t)kind_of_wait(operation)};
    wait->since = MAX(finder->met_all, met_at(finder, finder->peers[awaited->location]));
    if (operation_is_collective(operation)) {
        uint32_t communicator = trace->instances.items[operation->link].communicator;
        wait->since = MAX(wait->since, met_at(finder, finder->communicators[communicator]));
        wait->delay = operation->posted == operation->completed.in ? operation->begin : 0;
        wait->end = MIN(operation_begin(trace, awaited), operation_end(trace, operation));
    } else {
        wait->end = MIN(operation_posting(trace, awaited), operation_return(trace, operation));
    }
    return wait->end > wait_start(finder->location, wait) && !operation->is_polled &&
           awaited->location != operation->location;
}

/* Whether the other end of a message was kept waiting until this one was posted. */
static bool was_awaited(const struct event_trace *trace, const struct mpi_operation *operation) {
    const struct mpi_operation *other = &trace->operations.items[operation->link];
    return other->completed.in != NO_POSITION && was_posted_during(trace, operation, other);
}

/* Two ranks meet when one waits for the other, and all members in a barrier or an all-to-all. */
static void note_meeting(struct wait_finder *finder, const struct mpi_operation *operation) {
    const struct event_trace *trace = finder->trace;
    if (operation->link == NO_POSITION)
        return;
    if (operation->kind == OPERATION_BARRIER || operation->kind == OPERATION_ALL_TO_ALL) {
        const struct collective_instance *instance = &trace->instances.items[operation->link];
        uint32_t out = operation->completed.out;
        finder->communicators[instance->communicator] =
            (struct last_meeting){finder->position, out};
        finder->met_all = instance->spans_run ? out : finder->met_all;
    } else if (!operation_is_collective(operation) && was_awaited(trace, operation)) {
        meet(finder, trace->operations.items[operation->link].location, operation->posted);
    }
}

/* A call that completes several requests has one wait: the longest, but that for a late receiver
 * only if it has no other. */
static bool outweighs(const struct wait_state *wait, const struct wait_state *other) {
    bool is_minor = wait->kind == WAIT_LATE_RECEIVER;
    if (other->end == 0)
        return true;
    return is_minor == (other->kind == WAIT_LATE_RECEIVER) ? wait->end > other->end : !is_minor;
}

/* A rank waits in MPI_Finalize until the last has entered it. */
static void find_final_wait(struct wait_finder *finder) {
    const struct event_trace *trace = finder->trace;
    const struct trace_location *own = finder->location;
    if (!location_is_rank(own) || own->finalized <= own->finished)
        return;
    const struct trace_location *last = &trace->locations.items[finder->last_rank];
    struct wait_state wait = {
        MIN(location_finish(last), location_records(own)[own->finalized].time),
        own->finished,
        .since = MAX(finder->met_all, met_at(finder, finder->peers[finder->last_rank])),
        .cause_record = last->finished,
        .cause = finder->last_rank & (MOST_LOCATIONS - 1),
        .kind = WAIT_AT_FINALIZE};
    bool is_last = finder->next_wait == own->waits.first ||
                   trace->waits.items[finder->next_wait - 1].end <= location_finish(own);
    if (is_last && wait.end > location_finish(own))
        trace->waits.items[finder->next_wait++] = wait;
}

/* What a rank awaits lies scattered over the other ranks' operations and records. Unless this is
 * inlined at once, gcc drops it as having no effect. */
static ALWAYS_INLINE void prefetch_sources(const struct event_trace *trace, size_t completion) {
    const size_t distance = 24;
    if (completion + 2 * distance >= trace->completions.count)
        return;
    __builtin_prefetch(
        operation_source(trace, completed_operation(trace, completion + 2 * distance)));
    const struct mpi_operation *source =
        operation_source(trace, completed_operation(trace, completion + distance));
    if (source)
        __builtin_prefetch(location_records(&trace->locations.items[source->location]) +
                           source->posted);
}

/* `completions` are those of one call. */
static void find_wait_of_call(struct wait_finder *finder, struct position_range completions,
                              struct mpi_call call) {
    struct event_trace *trace = finder->trace;
    struct wait_state longest = {0};
    for (uint32_t i = completions.first; i < completions.end; i++) {
        const struct mpi_operation *operation = completed_operation(trace, i);
        const struct mpi_operation *awaited = awaited_by(finder, operation);
        struct wait_state wait;
        prefetch_sources(trace, i);
        if (awaited && measure_wait(finder, operation, awaited, &wait) &&
            outweighs(&wait, &longest))
            longest = wait;
    }
    if (longest.end) {
        trace->waits.items[finder->next_wait++] = longest;
        meet(finder, longest.cause, call.out);
    }
    for (uint32_t i = completions.first; i < completions.end; i++)
        note_meeting(finder, completed_operation(trace, i));
}

static void find_waits_of_location(struct wait_finder *finder) {
    struct event_trace *trace = finder->trace;
    struct trace_location *location = finder->location;
    finder->met_all = location->started;
    location->waits.first = finder->next_wait;
    struct position_range range = {.end = location->completions.first};
    while (range.end < location->completions.end) {
        range.first = range.end++;
        struct mpi_call call = completed_operation(trace, range.first)->completed;
        while (range.end < location->completions.end &&
               completed_operation(trace, range.end)->completed.in == call.in &&
               completed_operation(trace, range.end)->completed.out == call.out)
            range.end++;
        find_wait_of_call(finder, range, call);
    }
    find_final_wait(finder);
    location->waits.end = finder->next_wait;
}

uint32_t find_last_rank(const struct event_trace *trace) {
    const struct trace_location *locations = trace->locations.items;
    uint32_t last = NO_POSITION;
    for (uint32_t i = 0; i < trace->locations.count; i++) {
        if (location_is_rank(&locations[i]) &&
            (last == NO_POSITION ||
             location_finish(&locations[i]) > location_finish(&locations[last])))
            last = i;
    }
    return last;
}

/* Each completion has at most one wait, and each location one more in MPI_Finalize. */
static void find_waits_of_part(void *finders, size_t part, unsigned worker) {
    struct wait_finder finder = ((struct wait_finder *)finders)[part];
    struct event_trace *trace = finder.trace;
    (void)worker;
    finder.peers = allocate(trace->locations.count, sizeof *finder.peers);
    finder.communicators = allocate(trace->communicator_sizes.count, sizeof *finder.communicators);
    finder.next_wait = trace->locations.items[finder.position].completions.first + finder.position;
    for (; finder.position < finder.end; finder.position++) {
        finder.location = &trace->locations.items[finder.position];
        find_waits_of_location(&finder);
    }
    ((struct wait_finder *)finders)[part] = finder;
    free(finder.peers);
    free(finder.communicators);
}

void waits_find(struct event_trace *trace) {
    enum {
        MOST_PARTS = 8
    };
    size_t locations = trace->locations.count;
    unsigned parts = (unsigned)MIN(MIN(workers_default_jobs(), MOST_PARTS), locations);
    uint32_t last_rank = find_last_rank(trace);
    struct wait_finder finders[MOST_PARTS];
    for (unsigned i = 0; i < parts; i++)
        finders[i] =
            (struct wait_finder){trace, (uint32_t)(locations * i / parts),
                                 (uint32_t)(locations * (i + 1) / parts), .last_rank = last_rank};
    trace->waits.count = trace->completions.count + locations;
    array_reserve(&trace->waits, trace->waits.count);
    struct workers *workers = workers_create(parts);
    workers_run_each(workers, parts, parts, find_waits_of_part, finders);
    workers_destroy(workers);
    trace->faults.early_arrivals = trace->faults.greatest_lead = 0;
    for (unsigned i = 0; i < parts; i++) {
        trace->faults.early_arrivals += finders[i].early_arrivals;
        trace->faults.greatest_lead = MAX(trace->faults.greatest_lead, finders[i].greatest_lead);
    }
}

void waits_charge(struct event_trace *trace) {
    for (size_t i = 0; i < trace->locations.count; i++) {
        struct trace_location *location = &trace->locations.items[i];
        for (uint32_t at = location->waits.first; at < location->waits.end; at++) {
            const struct wait_state *wait = &trace->waits.items[at];
            interval_add_cost(&location->thread, location_context(location, wait->record),
                              trace->waiting_metrics[wait->kind],
                              (double)(wait->end - wait_start(location, wait)) / 1e9);
        }
    }
}
