/* Pairs the k-th send of each channel with its k-th receive, and gathers the k-th collective of
 * each member of a communicator into one instance, as MPI's rules of order imply. */
#ifndef FORMAT_OTF2_MPI_MATCHING_H
#define FORMAT_OTF2_MPI_MATCHING_H

#include "format/otf2/event_trace.h"

/* Sets the operations' links, and counts what stays unmatched. */
void mpi_match(struct event_trace *trace);

/* Sets each instance's latest member; again whenever the clocks have changed. `shifts`, by rank,
 * are to be added to the times, or NULL. */
void mpi_find_latest(struct event_trace *trace, const int64_t *shifts);

/* The operation that must have begun before this one, a completed one, can end; or NULL. That is
 * the send of a receive, the root of a broadcast, or the latest member of another collective. */
static inline const struct mpi_operation *operation_source(const struct event_trace *trace,
                                                           const struct mpi_operation *operation) {
    uint32_t source = operation->kind == OPERATION_SEND ? NO_POSITION : operation->link;
    if (source != NO_POSITION && operation_is_collective(operation)) {
        const struct collective_instance *instance = &trace->instances.items[source];
        bool takes = operation->kind == OPERATION_ONE_TO_ALL   ? !operation->is_root
                     : operation->kind == OPERATION_ALL_TO_ONE ? operation->is_root
                                                               : true;
        takes &= operation->receives_bytes || !instance->has_bytes;
        source = operation->kind == OPERATION_ONE_TO_ALL ? instance->root : instance->latest;
        source = takes ? source : NO_POSITION;
    }
    return source == NO_POSITION ? NULL : &trace->operations.items[source];
}

/* Whether others may wait for this member of an instance. */
static inline bool member_gives(const struct collective_instance *instance,
                                const struct mpi_operation *member) {
    return member->sends_bytes || !instance->has_bytes;
}

/* Whether `other` was posted during the call that completed an operation. */
static inline bool was_posted_during(const struct event_trace *trace,
                                     const struct mpi_operation *other,
                                     const struct mpi_operation *completed) {
    const struct trace_record *records =
        location_records(&trace->locations.items[completed->location]);
    uint64_t posting = operation_posting(trace, other);
    return posting > records[completed->completed.in].time &&
           posting < records[completed->completed.out].time;
}

/* The receive that a completed send waited for, or NULL. A send that returned before the receive
 * was posted cannot have needed it. */
static inline const struct mpi_operation *late_receiver_of(const struct event_trace *trace,
                                                           const struct mpi_operation *send) {
    if (send->kind != OPERATION_SEND || send->link == NO_POSITION)
        return NULL;
    const struct mpi_operation *receive = &trace->operations.items[send->link];
    return was_posted_during(trace, receive, send) ? receive : NULL;
}

#endif
