#include "format/otf2/mpi_recorder.h"

enum {
    /* Score-P never uses a request's id twice, so closed ones are forgotten from time to time. */
    MOST_IDLE_REQUESTS = 256
};

void mpi_recorder_start(struct mpi_recorder *recorder, struct trace_location *location) {
    const struct event_trace *trace = recorder->trace;
    recorder->location = location;
    memset(recorder->recent, 0, sizeof recorder->recent);
    location->operations.first = (uint32_t)trace->operations.count;
    location->completions.first = (uint32_t)trace->completions.count;
}

void mpi_recorder_finish(struct mpi_recorder *recorder) {
    struct event_trace *trace = recorder->trace;
    struct trace_location *location = recorder->location;
    location->operations.end = (uint32_t)trace->operations.count;
    location->completions.end = (uint32_t)trace->completions.count;
    id_map_free(&recorder->receivers);
    id_map_free(&recorder->requests);
    recorder->open_requests = 0;
}

void mpi_recorder_free(struct mpi_recorder *recorder) {
    id_map_free(&recorder->pairs);
    id_map_free(&recorder->topics);
    id_map_free(&recorder->channels);
    id_map_free(&recorder->receivers);
    id_map_free(&recorder->requests);
    array_free(&recorder->ends);
}

static uint32_t last_record(const struct mpi_recorder *recorder) {
    return location_record_count(recorder->location) - 1;
}

static uint32_t nanoseconds_between(uint64_t earlier, uint64_t later) {
    return later > earlier ? (uint32_t)MIN(later - earlier, UINT32_MAX) : 0;
}

void mpi_record_entry(struct mpi_recorder *recorder, bool is_test) {
    recorder->is_test = is_test;
    recorder->is_explained = false;
    recorder->entry = last_record(recorder);
}

uint64_t mpi_record_exit(struct mpi_recorder *recorder) {
    struct event_trace *trace = recorder->trace;
    for (size_t i = 0; i < recorder->ends.count; i++) {
        struct recorded_completion end = recorder->ends.items[i];
        trace->operations.items[end.operation].completed.out = last_record(recorder);
        trace->operations.items[end.operation].end =
            nanoseconds_between(end.time, recorder->location->thread.now);
    }
    recorder->ends.count = 0;
    uint64_t entry = location_records(recorder->location)[recorder->entry].time;
    return recorder->is_explained && !recorder->is_test ? 0
                                                        : recorder->location->thread.now - entry;
}

uint32_t mpi_record_posting(struct mpi_recorder *recorder, uint64_t time) {
    struct event_trace *trace = recorder->trace;
    uint64_t entry = location_records(recorder->location)[recorder->entry].time;
    size_t location = (size_t)(recorder->location - trace->locations.items);
    array_reserve(&trace->operations, trace->operations.count + 1);
    struct mpi_operation *operation = &trace->operations.items[trace->operations.count++];
    *operation = (struct mpi_operation){
        .completed.in = NO_POSITION, .link = NO_POSITION, .next = NO_POSITION};
    operation->posted = recorder->entry;
    operation->begin = nanoseconds_between(entry, time);
    operation->location = location & (MOST_LOCATIONS - 1);
    return (uint32_t)trace->operations.count - 1;
}

void mpi_record_completion(struct mpi_recorder *recorder, uint32_t operation, uint64_t time) {
    struct event_trace *trace = recorder->trace;
    trace->operations.items[operation].completed.in = recorder->entry;
    trace->operations.items[operation].is_polled = recorder->is_test;
    array_push(&trace->completions, operation);
    array_push(&recorder->ends, (struct recorded_completion){operation, time});
}

static struct recent_channel find_channel(struct mpi_recorder *recorder, bool is_send,
                                          uint64_t topic, uint32_t peer) {
    struct trace_location *location = recorder->location;
    uint64_t ranks = is_send ? id_map_key(location->rank, peer) : id_map_key(peer, location->rank);
    uint64_t key = id_map_key(id_map_number(&recorder->pairs, ranks, NULL),
                              id_map_number(&recorder->topics, topic, NULL));
    struct recent_channel found = {topic, peer,
                                   .number = id_map_number(&recorder->channels, key, NULL)};
    recorder->trace->channel_count = (uint32_t)recorder->channels.entries.count;
    bool is_new = false;
    if (is_send)
        found.receiver = id_map_number(&recorder->receivers, peer, &is_new) - 1;
    if (is_new)
        array_push(&location->messages, (struct sent_messages){.receiver = peer});
    return found;
}

void mpi_record_message(struct mpi_recorder *recorder, uint32_t operation,
                        enum mpi_operation_kind kind, struct message_envelope envelope) {
    struct event_trace *trace = recorder->trace;
    bool is_send = kind == OPERATION_SEND;
    trace->operations.items[operation].kind = is_send ? OPERATION_SEND : OPERATION_RECEIVE;
    trace->message_count += is_send;
    recorder->is_explained = true;
    if (envelope.peer == NO_POSITION)
        return;
    uint64_t topic = id_map_key(envelope.communicator, envelope.tag);
    struct recent_channel *channel =
        &recorder->recent[is_send][(envelope.peer + 7 * envelope.tag) % RECENT_CHANNELS];
    if (!channel->number || channel->topic != topic || channel->peer != envelope.peer)
        *channel = find_channel(recorder, is_send, topic, envelope.peer);
    trace->operations.items[operation].link = channel->number - 1;
    if (is_send) {
        recorder->location->messages.items[channel->receiver].count++;
        recorder->location->messages.items[channel->receiver].bytes += envelope.bytes;
    }
}

void mpi_record_collective(struct mpi_recorder *recorder, uint32_t operation,
                           struct collective_part part) {
    struct mpi_operation *recorded = &recorder->trace->operations.items[operation];
    recorded->kind = part.kind & 7U;
    recorded->link = part.kind == OPERATION_NONE ? NO_POSITION : part.communicator;
    recorder->is_explained |= part.kind != OPERATION_NONE;
    recorded->is_root = part.is_root;
    recorded->sends_bytes = part.sends_bytes;
    recorded->receives_bytes = part.receives_bytes;
}

void mpi_record_cancellation(struct mpi_recorder *recorder, uint32_t operation) {
    recorder->trace->operations.items[operation].kind = OPERATION_NONE;
    recorder->trace->operations.items[operation].link = NO_POSITION;
}

void mpi_open_request(struct mpi_recorder *recorder, uint64_t request, uint32_t operation) {
    uint32_t *open = id_map_place(&recorder->requests, request);
    recorder->open_requests += *open == 0;
    *open = operation + 1;
    recorder->is_explained = true;
}

static void forget_closed_requests(struct mpi_recorder *recorder) {
    struct id_map open = {0};
    for (size_t i = 0; i < recorder->requests.entries.count; i++) {
        struct id_map_entry entry = recorder->requests.entries.items[i];
        if (entry.id)
            *id_map_place(&open, entry.key) = entry.id;
    }
    id_map_free(&recorder->requests);
    recorder->requests = open;
}

uint32_t mpi_close_request(struct mpi_recorder *recorder, uint64_t request) {
    uint32_t *open = id_map_place(&recorder->requests, request);
    uint32_t operation = *open - 1;
    recorder->open_requests -= *open != 0;
    *open = 0;
    recorder->is_explained = true;
    if (recorder->requests.entries.count > 2 * recorder->open_requests + MOST_IDLE_REQUESTS)
        forget_closed_requests(recorder);
    return operation;
}
