/* An OTF2 archive in memory: what each location did, and the MPI operations that tie locations
 * together. Nothing here needs the OTF2 library. The steps, in the order in which otf2.c takes
 * them:
 *
 *     otf2_archive.h     read the definitions and events, through mpi_recorder.h
 *     mpi_matching.h     pair sends with receives, and the members of each collective
 *     wait_states.h      find who waited for whom
 *     clock_alignment.h  bring the ranks' clocks together if that shows the need, and find it again
 *     ideal_replay.h     find the run time on a network that costs nothing
 *     wait_causes.h      blame the waits on code, and follow the critical path
 *
 * A trace has millions of calls, so they refer to each other by 32-bit positions. */
#ifndef FORMAT_OTF2_EVENT_TRACE_H
#define FORMAT_OTF2_EVENT_TRACE_H

#include "format/intervals.h"
#include "metric/wait_metrics.h"

#define NO_POSITION UINT32_MAX
#define LATEST_TIME INT64_C(6000000000000000000) /* so that sums and differences fit */

enum {
    MOST_LOCATIONS = 1 << 24
};

/* The records at which an MPI call was entered and left. */
struct mpi_call {
    uint32_t in, out;
};

enum mpi_operation_kind {
    OPERATION_NONE, /* it was cancelled, or the trace does not say what it was */
    OPERATION_SEND,
    OPERATION_RECEIVE,
    OPERATION_BARRIER, /* the first collective */
    OPERATION_ALL_TO_ALL,
    OPERATION_ONE_TO_ALL,
    OPERATION_ALL_TO_ONE,
};

/* One end of a message, or one member's part in a collective. */
struct mpi_operation {
    uint32_t posted;           /* the record at which the call that posted it was entered */
    struct mpi_call completed; /* `in` is NO_POSITION if it never is */
    /* The other end of a message, or the instance of a collective; NO_POSITION if it is unmatched.
     * Before the matching, the number of its channel or communicator. */
    uint32_t link;
    uint32_t next; /* member of the same instance */
    union __attribute__((packed, aligned(4))) {
        struct {
            uint32_t begin; /* nanoseconds from the entry of `posted` to its own event */
            uint32_t end;   /* and from its own event to the exit of `completed` */
        };
        uint64_t replayed; /* in their place: when the replay posts it */
    };
    unsigned location : 24, kind : 3;
    bool is_root : 1, sends_bytes : 1, receives_bytes : 1; /* in a collective */
    bool is_polled : 1; /* completed by MPI_Test, which never waits */
};

struct collective_instance {
    uint32_t communicator;
    uint32_t first, count; /* of its members */
    uint32_t root;         /* or NO_POSITION */
    uint32_t latest;       /* to begin, of those that have something to give */
    bool has_bytes;        /* false for barriers, and where the tracer counts none */
    bool spans_run;        /* every rank takes part */
};

struct wait_state {
    uint64_t end;
    uint32_t record;       /* at which the waiting call was entered */
    uint32_t delay;        /* nanoseconds from there to the start of the wait */
    uint32_t since;        /* the record at which it last met its cause */
    uint32_t cause_record; /* at which the cause entered the awaited call */
    unsigned cause : 24;   /* a location */
    unsigned kind : 8;
};

struct position_range {
    uint32_t first, end;
};

struct trace_location {
    uint64_t id, stated_events;
    uint32_t rank, number; /* among the threads or the streams of its rank */
    uint32_t device;
    uint64_t stream;
    const char *host;
    bool is_stream, has_no_rank;

    struct interval_thread thread;
    ARRAY(struct sent_messages) messages;
    /* The records at which it left MPI_Init and entered MPI_Finalize, or else its first and last.
     */
    uint32_t started, finished;
    uint32_t finalized; /* at which it left MPI_Finalize, or 0 */
    struct position_range operations, completions, waits;
};

/* What the reader tells the user of. */
struct trace_faults {
    uint64_t unmatched_messages, unmatched_collectives;
    uint64_t unrecorded_calls; /* that post or exchange a message of which the trace says no more */
    uint64_t early_arrivals, greatest_lead; /* the latter in nanoseconds */
    /* Nanoseconds in MPI calls that may wait, though no record says for whom: polling, probes,
     * one-sided synchronisation, and the making of communicators. */
    uint64_t unexplained_time;
    uint64_t open_regions, stray_leaves;
    uint64_t greatest_shift; /* of one clock against another, in nanoseconds */
};

/* It owns all but the tree and the metrics. Zeroed, it is empty. */
struct event_trace {
    struct intervals intervals;
    struct metrics *metrics;
    uint32_t waiting_metrics[WAIT_KINDS], blame_metrics[WAIT_KINDS], critical_path_metric;
    bool has_gpu;
    struct names texts;
    const char *program; /* in `texts`, or NULL */

    ARRAY(struct trace_location) locations; /* by rank; each rank's main thread leads */
    uint32_t rank_count;                    /* of MPI; other processes are numbered after those */
    bool has_corrected_clocks;              /* by the tracer */
    bool has_own_zeros;                     /* each rank counts time from another moment */

    ARRAY(uint32_t) communicator_sizes;
    uint32_t channel_count; /* a channel is a sender, a receiver, a communicator and a tag */
    ARRAY(struct mpi_operation) operations; /* of each location, in the order of posting */
    ARRAY(uint32_t) completions;            /* the same, in the order of completion */
    ARRAY(struct collective_instance) instances;
    ARRAY(struct wait_state) waits; /* of each location, in order of time; with gaps between them */
    uint64_t message_count;
    struct trace_faults faults;
};

static inline const struct trace_record *location_records(const struct trace_location *location) {
    return location->thread.trace.pending.items;
}

static inline uint32_t location_record_count(const struct trace_location *location) {
    return (uint32_t)location->thread.trace.pending.count;
}

static inline uint32_t location_context(const struct trace_location *location, uint32_t record) {
    return interval_traced_context(&location->thread, location_records(location)[record].context);
}

static inline uint64_t location_finish(const struct trace_location *location) {
    return location_records(location)[location->finished].time;
}

/* Whether it is the main thread of an MPI rank, and has events. */
static inline bool location_is_rank(const struct trace_location *location) {
    return !location->has_no_rank && !location->is_stream && location->number == 0 &&
           location_record_count(location) > 0;
}

static inline bool operation_is_collective(const struct mpi_operation *operation) {
    return operation->kind >= OPERATION_BARRIER;
}

static inline const struct mpi_operation *completed_operation(const struct event_trace *trace,
                                                              size_t completion) {
    return &trace->operations.items[trace->completions.items[completion]];
}

static inline uint32_t operation_rank(const struct event_trace *trace,
                                      const struct mpi_operation *operation) {
    return trace->locations.items[operation->location].rank;
}

/* When the call that posted the operation was entered. */
static inline uint64_t operation_posting(const struct event_trace *trace,
                                         const struct mpi_operation *operation) {
    const struct trace_location *location = &trace->locations.items[operation->location];
    return location_records(location)[operation->posted].time;
}

/* When the call that completed it was left. */
static inline uint64_t operation_return(const struct event_trace *trace,
                                        const struct mpi_operation *operation) {
    const struct trace_location *location = &trace->locations.items[operation->location];
    return location_records(location)[operation->completed.out].time;
}

/* The times of its own events. */

static inline uint64_t operation_begin(const struct event_trace *trace,
                                       const struct mpi_operation *operation) {
    return operation_posting(trace, operation) + operation->begin;
}

static inline uint64_t operation_end(const struct event_trace *trace,
                                     const struct mpi_operation *operation) {
    return operation_return(trace, operation) - operation->end;
}

#endif
