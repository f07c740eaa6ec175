#include "format/otf2/wait_states.h"

#include "format/otf2/clock_alignment.h"
#include "format/otf2/mpi_matching.h"

/* The record at which a location last left a call that it shared with someone. */
struct last_meeting {
    uint32_t location; /* so that the entries of earlier locations need not be cleared */
    uint32_t record;
};

struct wait_finder {
    struct event_trace *trace;
    uint32_t position;
    struct trace_location *location;
    struct last_meeting *peers, *communicators;
    uint32_t met_all;
};

static uint32_t met_at(const struct wait_finder *finder, struct last_meeting meeting) {
    return meeting.location == finder->position ? meeting.record : 0;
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
static const struct mpi_operation *awaited_by(struct event_trace *trace,
                                              const struct mpi_operation *operation) {
    if (operation->kind == OPERATION_SEND)
        return late_receiver_of(trace, operation);
    const struct mpi_operation *source = operation_source(trace, operation);
    if (!source)
        return NULL;
    uint64_t sent = operation_begin(trace, source);
    uint64_t arrived = operation_end(trace, operation);
    trace->faults.early_arrivals += sent > arrived;
    return sent > arrived + CLOCK_TOLERANCE ? NULL : source;
}

/* False if the operation did not wait. Collectives go by their own events, messages by the calls.
 */
static bool measure_wait(const struct wait_finder *finder, const struct mpi_operation *operation,
                         const struct mpi_operation *awaited, struct wait_state *wait) {
    const struct event_trace *trace = finder->trace;
    *wait = (struct wait_state){.record = trace->calls.items[operation->completed].in,
                                .cause_record = trace->calls.items[awaited->posted].in,
                                .cause = awaited->location,
                                .kind = (uint8_t)kind_of_wait(operation)};
    wait->since = MAX(finder->met_all, met_at(finder, finder->peers[awaited->location]));
    if (operation_is_collective(operation)) {
        uint32_t communicator = trace->instances.items[operation->link].communicator;
        wait->since = MAX(wait->since, met_at(finder, finder->communicators[communicator]));
        wait->delay = operation->posted == operation->completed ? operation->begin : 0;
        wait->end = MIN(operation_begin(trace, awaited), operation_end(trace, operation));
    } else {
        wait->end = MIN(operation_posting(trace, awaited), operation_return(trace, operation));
    }
    return wait->end > wait_start(finder->location, wait) && !operation->is_polled &&
           awaited->location != operation->location;
}

static void note_meeting(struct wait_finder *finder, const struct mpi_operation *operation,
                         const struct mpi_operation *awaited) {
    const struct event_trace *trace = finder->trace;
    struct last_meeting now = {finder->position, trace->calls.items[operation->completed].out};
    finder->peers[awaited->location] = now;
    if (operation->kind != OPERATION_BARRIER && operation->kind != OPERATION_ALL_TO_ALL)
        return;
    const struct collective_instance *instance = &trace->instances.items[operation->link];
    finder->communicators[instance->communicator] = now;
    if (instance->spans_run)
        finder->met_all = now.record;
}

/* A call that completes several requests has one wait: the longest, but that for a late receiver
 * only if it has no other. */
static bool outweighs(const struct wait_state *wait, const struct wait_state *other) {
    bool is_minor = wait->kind == WAIT_LATE_RECEIVER;
    if (other->end == 0)
        return true;
    return is_minor == (other->kind == WAIT_LATE_RECEIVER) ? wait->end > other->end : !is_minor;
}

static void keep_wait(struct wait_finder *finder, const struct wait_state *wait) {
    struct trace_location *location = finder->location;
    if (wait->end == 0)
        return;
    array_push(&finder->trace->waits, *wait);
    interval_add_cost(&location->thread, location_context(location, wait->record),
                      finder->trace->waiting_metrics[wait->kind],
                      (double)(wait->end - wait_start(location, wait)) / 1e9);
}

static void find_waits_of_location(struct wait_finder *finder) {
    struct event_trace *trace = finder->trace;
    struct trace_location *location = finder->location;
    struct wait_state longest = {0};
    uint32_t call = NO_POSITION;
    finder->met_all = location->started;
    location->waits.first = (uint32_t)trace->waits.count;
    for (uint32_t i = location->completions.first; i < location->completions.end; i++) {
        const struct mpi_operation *operation =
            &trace->operations.items[trace->completions.items[i]];
        if (operation->completed != call) {
            keep_wait(finder, &longest);
            longest.end = 0;
            call = operation->completed;
        }
        const struct mpi_operation *awaited = awaited_by(trace, operation);
        struct wait_state wait;
        if (!awaited)
            continue;
        if (measure_wait(finder, operation, awaited, &wait) && outweighs(&wait, &longest))
            longest = wait;
        note_meeting(finder, operation, awaited);
    }
    keep_wait(finder, &longest);
    location->waits.end = (uint32_t)trace->waits.count;
}

void waits_find(struct event_trace *trace) {
    struct wait_finder finder = {
        trace, .peers = allocate(trace->locations.count, sizeof *finder.peers),
        .communicators = allocate(trace->communicator_sizes.count, sizeof *finder.communicators)};
    for (; finder.position < trace->locations.count; finder.position++) {
        finder.location = &trace->locations.items[finder.position];
        find_waits_of_location(&finder);
    }
    free(finder.peers);
    free(finder.communicators);
}
