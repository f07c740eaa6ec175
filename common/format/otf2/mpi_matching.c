#include "format/otf2/mpi_matching.h"

/* The sends, or else the receives, of a channel that have no partner yet, linked by `next`. */
struct channel_queue {
    uint32_t first, last;
};

struct communicator_history {
    ARRAY(uint32_t) instances;
    uint32_t rank, count; /* the member that is being matched, and its collectives so far */
};

struct mpi_matcher {
    struct event_trace *trace;
    struct channel_queue *channels;
    struct communicator_history *communicators;
};

static void match_message(struct mpi_matcher *matcher, uint32_t position) {
    struct mpi_operation *operations = matcher->trace->operations.items;
    struct mpi_operation *operation = &operations[position];
    struct channel_queue *queue = &matcher->channels[operation->link];
    operation->link = NO_POSITION;
    if (queue->first == NO_POSITION) {
        queue->first = queue->last = position;
    } else if (operations[queue->first].kind == operation->kind) {
        queue->last = operations[queue->last].next = position;
    } else {
        operation->link = queue->first;
        operations[queue->first].link = position;
        queue->first = operations[queue->first].next;
    }
}

static void match_collective(struct mpi_matcher *matcher, uint32_t position, uint32_t rank) {
    struct event_trace *trace = matcher->trace;
    struct mpi_operation *operation = &trace->operations.items[position];
    struct communicator_history *history = &matcher->communicators[operation->link];
    if (history->rank != rank)
        history->count = 0;
    history->rank = rank;
    if (history->count == history->instances.count) {
        array_push(&history->instances, (uint32_t)trace->instances.count);
        array_push(&trace->instances,
                   (struct collective_instance){operation->link, NO_POSITION, .root = NO_POSITION});
    }
    operation->link = history->instances.items[history->count++];
    struct collective_instance *instance = &trace->instances.items[operation->link];
    operation->next = instance->first;
    instance->first = position;
    instance->count++;
    instance->has_bytes |= operation->sends_bytes && operation->kind != OPERATION_BARRIER;
    if (operation->is_root)
        instance->root = position;
}

static void match_operation(struct mpi_matcher *matcher, uint32_t position, uint32_t rank) {
    const struct mpi_operation *operation = &matcher->trace->operations.items[position];
    if (operation->link == NO_POSITION)
        return;
    if (operation_is_collective(operation))
        match_collective(matcher, position, rank);
    else
        match_message(matcher, position);
}

struct timed_posting {
    uint64_t time;
    uint32_t position;
};

static int compare_postings(const void *left, const void *right) {
    const struct timed_posting *a = left;
    const struct timed_posting *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->position, b->position);
}

/* Where several threads of a rank call MPI, time gives the order among them. */
static void match_rank(struct mpi_matcher *matcher, struct position_range range, uint32_t rank) {
    const struct event_trace *trace = matcher->trace;
    const struct mpi_operation *operations = trace->operations.items;
    if (range.first == range.end ||
        operations[range.first].location == operations[range.end - 1].location) {
        for (uint32_t i = range.first; i < range.end; i++)
            match_operation(matcher, i, rank);
        return;
    }
    ARRAY(struct timed_posting) order = {0};
    for (uint32_t i = range.first; i < range.end; i++)
        array_push(&order, (struct timed_posting){operation_begin(trace, &operations[i]), i});
    array_sort(&order, compare_postings);
    for (size_t i = 0; i < order.count; i++)
        match_operation(matcher, order.items[i].position, rank);
    array_free(&order);
}

/* One that lacks a member, or whose members disagree on what it is, tells nothing. */
static void check_instance(struct event_trace *trace, struct collective_instance *instance) {
    struct mpi_operation *operations = trace->operations.items;
    bool is_whole = instance->count == trace->communicator_sizes.items[instance->communicator];
    for (uint32_t at = instance->first; at != NO_POSITION; at = operations[at].next)
        is_whole &= operations[at].kind == operations[instance->first].kind;
    instance->spans_run = is_whole && instance->count == trace->rank_count;
    if (is_whole)
        return;
    trace->faults.unmatched_collectives++;
    for (uint32_t at = instance->first; at != NO_POSITION; at = operations[at].next)
        operations[at].link = NO_POSITION;
    instance->first = NO_POSITION;
}

static bool is_message(const struct mpi_operation *operation) {
    return operation->kind == OPERATION_SEND || operation->kind == OPERATION_RECEIVE;
}

/* Where the trace leaves messages out, a channel with more of one end than of the other may lack
 * any of them, and its k-th send need not belong to its k-th receive. */
static void drop_uneven_channels(struct event_trace *trace) {
    struct mpi_operation *operations = trace->operations.items;
    int64_t *surplus = allocate(trace->channel_count, sizeof *surplus);
    for (size_t i = 0; i < trace->operations.count; i++) {
        if (is_message(&operations[i]) && operations[i].link != NO_POSITION)
            surplus[operations[i].link] += operations[i].kind == OPERATION_SEND ? 1 : -1;
    }
    for (size_t i = 0; i < trace->operations.count; i++) {
        if (is_message(&operations[i]) && operations[i].link != NO_POSITION &&
            surplus[operations[i].link])
            operations[i].link = NO_POSITION;
    }
    free(surplus);
}

void mpi_match(struct event_trace *trace) {
    for (size_t i = 0; i < trace->operations.count; i++) {
        const struct mpi_operation *operation = &trace->operations.items[i];
        trace->faults.unrecorded_calls +=
            operation->kind == OPERATION_NONE && operation->completed.in == NO_POSITION;
    }
    if (trace->faults.unrecorded_calls)
        drop_uneven_channels(trace);
    size_t communicator_count = trace->communicator_sizes.count;
    struct mpi_matcher matcher = {trace, allocate(trace->channel_count, sizeof *matcher.channels),
                                  allocate(communicator_count, sizeof *matcher.communicators)};
    for (uint32_t i = 0; i < trace->channel_count; i++)
        matcher.channels[i].first = NO_POSITION;
    const struct trace_location *locations = trace->locations.items;
    for (size_t first = 0, end = 0; first < trace->locations.count; first = end) {
        while (end < trace->locations.count && locations[end].rank == locations[first].rank)
            end++;
        struct position_range range = {locations[first].operations.first,
                                       locations[end - 1].operations.end};
        match_rank(&matcher, range, locations[first].rank);
    }
    for (size_t i = 0; i < communicator_count; i++)
        array_free(&matcher.communicators[i].instances);
    free(matcher.communicators);
    free(matcher.channels);

    for (size_t i = 0; i < trace->instances.count; i++)
        check_instance(trace, &trace->instances.items[i]);
    for (size_t i = 0; i < trace->operations.count; i++) {
        const struct mpi_operation *operation = &trace->operations.items[i];
        trace->faults.unmatched_messages += is_message(operation) && operation->link == NO_POSITION;
    }
    mpi_find_latest(trace, NULL);
}

void mpi_find_latest(struct event_trace *trace, const int64_t *shifts) {
    const struct mpi_operation *operations = trace->operations.items;
    for (size_t i = 0; i < trace->instances.count; i++) {
        struct collective_instance *instance = &trace->instances.items[i];
        uint64_t latest = 0;
        instance->latest = NO_POSITION;
        for (uint32_t at = instance->first; at != NO_POSITION; at = operations[at].next) {
            uint64_t begin = operation_begin(trace, &operations[at]);
            if (shifts)
                begin += (uint64_t)shifts[operation_rank(trace, &operations[at])];
            if (member_gives(instance, &operations[at]) && begin >= latest) {
                latest = begin;
                instance->latest = at;
            }
        }
    }
}
