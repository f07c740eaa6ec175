#include "format/otf2/library/location_state.h"

/* Makes sure that the thread is in an MPI call. */
static inline void begin_event(struct event_reader *reader, OTF2_TimeStamp ticks) {
    event_time(reader, ticks);
    if (!reader->call_depth)
        event_reader_enter_call(reader);
}

static inline OTF2_CallbackCode end_event(struct event_reader *reader) {
    if (!reader->stack.items[reader->call_depth - 1].region)
        event_reader_leave_call(reader);
    return event_result(reader);
}

/* The operation of a request. One that another thread opened counts as posted now. */
static uint32_t close_request(struct event_reader *reader, uint64_t request) {
    uint32_t operation = mpi_close_request(&reader->mpi, request);
    return operation == NO_POSITION ? mpi_record_posting(&reader->mpi, reader->now) : operation;
}

/* The envelope has the ids of the event. EZTrace also records messages to MPI_PROC_NULL, which is
 * negative. */
static void describe_message(struct event_reader *reader, uint32_t operation,
                             enum mpi_operation_kind kind, struct message_envelope envelope) {
    if (envelope.peer > INT32_MAX)
        return;
    envelope.communicator = communicator_position(reader->definitions, envelope.communicator);
    envelope.peer = communicator_world_rank(reader->definitions, envelope.communicator,
                                            reader->location->rank, envelope.peer);
    mpi_record_message(&reader->mpi, operation, kind, envelope);
}

static OTF2_CallbackCode add_blocking(struct event_reader *reader, OTF2_TimeStamp ticks,
                                      enum mpi_operation_kind kind,
                                      struct message_envelope envelope) {
    begin_event(reader, ticks);
    uint32_t operation = mpi_record_posting(&reader->mpi, reader->now);
    describe_message(reader, operation, kind, envelope);
    mpi_record_completion(&reader->mpi, operation, reader->now);
    return end_event(reader);
}

#define MESSAGE_PARAMETERS uint32_t peer, OTF2_CommRef communicator, uint32_t tag, uint64_t bytes
#define ENVELOPE ((struct message_envelope){peer, communicator, tag, bytes})

static OTF2_CallbackCode on_send(EVENT_PARAMETERS, MESSAGE_PARAMETERS) {
    return add_blocking(state, ticks, OPERATION_SEND, ENVELOPE);
}

static OTF2_CallbackCode on_receive(EVENT_PARAMETERS, MESSAGE_PARAMETERS) {
    return add_blocking(state, ticks, OPERATION_RECEIVE, ENVELOPE);
}

static uint32_t open_request(struct event_reader *reader, OTF2_TimeStamp ticks, uint64_t request) {
    begin_event(reader, ticks);
    uint32_t operation = mpi_record_posting(&reader->mpi, reader->now);
    mpi_open_request(&reader->mpi, request, operation);
    return operation;
}

static OTF2_CallbackCode on_send_posted(EVENT_PARAMETERS, MESSAGE_PARAMETERS, uint64_t request) {
    describe_message(state, open_request(state, ticks, request), OPERATION_SEND, ENVELOPE);
    return end_event(state);
}

/* Of a receive or a collective, which say what they are when they complete. */
static OTF2_CallbackCode on_request(EVENT_PARAMETERS, uint64_t request) {
    open_request(state, ticks, request);
    return end_event(state);
}

static uint32_t complete_request(struct event_reader *reader, OTF2_TimeStamp ticks,
                                 uint64_t request) {
    begin_event(reader, ticks);
    uint32_t operation = close_request(reader, request);
    mpi_record_completion(&reader->mpi, operation, reader->now);
    return operation;
}

static OTF2_CallbackCode on_send_completed(EVENT_PARAMETERS, uint64_t request) {
    complete_request(state, ticks, request);
    return end_event(state);
}

static OTF2_CallbackCode on_receive_completed(EVENT_PARAMETERS, MESSAGE_PARAMETERS,
                                              uint64_t request) {
    describe_message(state, complete_request(state, ticks, request), OPERATION_RECEIVE, ENVELOPE);
    return end_event(state);
}

static OTF2_CallbackCode on_cancelled(EVENT_PARAMETERS, uint64_t request) {
    struct event_reader *reader = state;
    mpi_record_cancellation(&reader->mpi, complete_request(reader, ticks, request));
    return end_event(reader);
}

/* Scans, and the making and freeing of handles, have no wait state here. */
static enum mpi_operation_kind kind_of_collective(OTF2_CollectiveOp collective) {
    switch (collective) {
    case OTF2_COLLECTIVE_OP_BARRIER:
        return OPERATION_BARRIER;
    case OTF2_COLLECTIVE_OP_BCAST:
    case OTF2_COLLECTIVE_OP_SCATTER:
    case OTF2_COLLECTIVE_OP_SCATTERV:
        return OPERATION_ONE_TO_ALL;
    case OTF2_COLLECTIVE_OP_GATHER:
    case OTF2_COLLECTIVE_OP_GATHERV:
    case OTF2_COLLECTIVE_OP_REDUCE:
        return OPERATION_ALL_TO_ONE;
    case OTF2_COLLECTIVE_OP_ALLGATHER:
    case OTF2_COLLECTIVE_OP_ALLGATHERV:
    case OTF2_COLLECTIVE_OP_ALLTOALL:
    case OTF2_COLLECTIVE_OP_ALLTOALLV:
    case OTF2_COLLECTIVE_OP_ALLTOALLW:
    case OTF2_COLLECTIVE_OP_ALLREDUCE:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK:
        return OPERATION_ALL_TO_ALL;
    default:
        return OPERATION_NONE;
    }
}

#define COLLECTIVE_PARAMETERS                                                                      \
    OTF2_CollectiveOp collective, OTF2_CommRef communicator, uint32_t root, uint64_t sent,         \
        uint64_t received

static void describe_collective(struct event_reader *reader, uint32_t operation,
                                COLLECTIVE_PARAMETERS) {
    uint32_t rank = reader->location->rank;
    uint32_t position = communicator_position(reader->definitions, communicator);
    if (position == NO_POSITION)
        reader->trace->faults.unrecorded_calls++;
    if (position == NO_POSITION || reader->trace->communicator_sizes.items[position] == 0)
        return;
    bool is_root = communicator_world_rank(reader->definitions, position, rank, root) == rank;
    mpi_record_collective(&reader->mpi, operation,
                          (struct collective_part){kind_of_collective(collective), position,
                                                   is_root, sent > 0, received > 0});
}

static OTF2_CallbackCode on_collective_begin(EVENT_PARAMETERS) {
    struct event_reader *reader = state;
    begin_event(reader, ticks);
    reader->collective = mpi_record_posting(&reader->mpi, reader->now);
    return event_result(reader);
}

static OTF2_CallbackCode on_collective_end(EVENT_PARAMETERS, COLLECTIVE_PARAMETERS) {
    struct event_reader *reader = state;
    begin_event(reader, ticks);
    if (reader->collective != NO_POSITION) {
        describe_collective(reader, reader->collective, collective, communicator, root, sent,
                            received);
        mpi_record_completion(&reader->mpi, reader->collective, reader->now);
    }
    reader->collective = NO_POSITION;
    return end_event(reader);
}

static OTF2_CallbackCode on_collective_completed(EVENT_PARAMETERS, COLLECTIVE_PARAMETERS,
                                                 uint64_t request) {
    describe_collective(state, complete_request(state, ticks, request), collective, communicator,
                        root, sent, received);
    return end_event(state);
}

void mpi_events_register(OTF2_EvtReaderCallbacks *callbacks) {
    OTF2_EvtReaderCallbacks_SetMpiSendCallback(callbacks, on_send);
    OTF2_EvtReaderCallbacks_SetMpiRecvCallback(callbacks, on_receive);
    OTF2_EvtReaderCallbacks_SetMpiIsendCallback(callbacks, on_send_posted);
    OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(callbacks, on_send_completed);
    OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(callbacks, on_request);
    OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(callbacks, on_receive_completed);
    OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(callbacks, on_cancelled);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveBeginCallback(callbacks, on_collective_begin);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(callbacks, on_collective_end);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(callbacks, on_request);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(callbacks,
                                                                     on_collective_completed);
}
