/* Turns the MPI events of one location after another into the operations of a trace. */
#ifndef FORMAT_OTF2_MPI_RECORDER_H
#define FORMAT_OTF2_MPI_RECORDER_H

#include "format/otf2/event_trace.h"

struct recorded_completion {
    uint32_t operation;
    uint64_t time;
};

/* A location mostly uses a few channels, which are then found without a search. */
enum {
    RECENT_CHANNELS = 64
};

struct recent_channel {
    uint64_t topic; /* the communicator and the tag */
    uint32_t peer;
    uint32_t number;   /* from 1 */
    uint32_t receiver; /* of a send: its position among the location's messages */
};

/* The caller sets `trace` and zeroes the rest, which the recorder owns. */
struct mpi_recorder {
    struct event_trace *trace;
    struct id_map pairs, topics, channels;

    struct trace_location *location;
    struct id_map receivers; /* their positions among the location's messages, from 1 */
    struct id_map requests;  /* the operation of each that is open, plus 1 */
    size_t open_requests;
    struct recent_channel recent[2][RECENT_CHANNELS]; /* of receives and of sends */

    /* The MPI call that the location is in. */
    bool is_test;
    bool is_explained; /* it has a message, a request or a collective with a wait state */
    uint32_t entry;    /* the record */
    ARRAY(struct recorded_completion) ends; /* of the operations that it has completed */
};

/* Ranks are those of MPI_COMM_WORLD, and a communicator is a position in the trace's list. */
struct message_envelope {
    uint32_t peer; /* or NO_POSITION if the definitions do not tell */
    uint32_t communicator, tag;
    uint64_t bytes;
};

struct collective_part {
    enum mpi_operation_kind kind;
    uint32_t communicator;
    bool is_root, sends_bytes, receives_bytes;
};

void mpi_recorder_start(struct mpi_recorder *recorder, struct trace_location *location);
void mpi_recorder_finish(struct mpi_recorder *recorder); /* the location */
void mpi_recorder_free(struct mpi_recorder *recorder);

/* After the location's thread has entered or left an outermost MPI call. The second gives the
 * call's nanoseconds if it can have no wait state, and else 0. */
void mpi_record_entry(struct mpi_recorder *recorder, bool is_test);
uint64_t mpi_record_exit(struct mpi_recorder *recorder);

/* The rest is for events within a call. A blocking operation is posted and completed at once. */

/* Adds an operation, of no kind yet, and returns its position. */
uint32_t mpi_record_posting(struct mpi_recorder *recorder, uint64_t time);
void mpi_record_completion(struct mpi_recorder *recorder, uint32_t operation, uint64_t time);

void mpi_record_message(struct mpi_recorder *recorder, uint32_t operation,
                        enum mpi_operation_kind kind, struct message_envelope envelope);
void mpi_record_collective(struct mpi_recorder *recorder, uint32_t operation,
                           struct collective_part part);

void mpi_record_cancellation(struct mpi_recorder *recorder, uint32_t operation);

void mpi_open_request(struct mpi_recorder *recorder, uint64_t request, uint32_t operation);

/* Returns its operation, or NO_POSITION if this location has no such request open. */
uint32_t mpi_close_request(struct mpi_recorder *recorder, uint64_t request);

#endif
