/* What the callbacks for events share: thread_events.c has those for regions, threads and counters,
 * mpi_events.c those for MPI, and stream_events.c those of a GPU's streams. */
#ifndef FORMAT_OTF2_LIBRARY_LOCATION_STATE_H
#define FORMAT_OTF2_LIBRARY_LOCATION_STATE_H

#include "format/otf2/library/meanings.h"
#include "format/otf2/mpi_recorder.h"

/* Every callback starts with these parameters, and most need only `ticks` and `state`. */
#define EVENT_PARAMETERS                                                                           \
    __attribute__((unused)) OTF2_LocationRef location_id,                                          \
        __attribute__((unused)) OTF2_TimeStamp ticks, __attribute__((unused)) uint64_t position,   \
        void *state, __attribute__((unused)) OTF2_AttributeList *attributes
#define IGNORED __attribute__((unused))

/* One for each interval that the thread has open. */
struct open_region {
    struct defined_region *region; /* NULL for one that the reader made up */
    uint32_t id;
    uint32_t context;
};

struct thread_fork {
    uint64_t time;
    uint32_t context;
};

/* Score-P marks a kernel and the call that launched it with the same number. */
struct launch_site {
    struct interval_thread *thread;
    uint32_t context;
};

struct event_reader {
    struct definitions *definitions;
    struct event_trace *trace;
    struct error *error;
    double tick; /* in nanoseconds */
    uint64_t origin;
    struct mpi_recorder mpi;

    /* Of the process in hand. */
    ARRAY(struct thread_fork) forks; /* by its main thread */
    ARRAY(struct launch_site) sites;
    struct id_map site_numbers;

    /* Of the location in hand. */
    struct trace_location *location;
    uint64_t now; /* the time of the last event */
    bool has_begun, is_damaged;
    ARRAY(struct open_region) stack;
    uint32_t entry;                    /* the context of its entry point */
    uint32_t team;                     /* where a worker's team was started, or 0 */
    size_t next_fork;                  /* that it has not passed */
    size_t call_depth;                 /* of the stack within the outermost MPI call, or 0 */
    bool is_sampled;                   /* the innermost interval is a sample's */
    uint32_t collective;               /* the operation that has begun, or NO_POSITION */
    ARRAY(double) readings;            /* the last of each counter, by metric */
    struct device_operation operation; /* that the stream is in */
    unsigned operation_depth;
};

/* Starts the location at its first event, or finds it damaged. */
void event_reader_note_odd_time(struct event_reader *reader, double nanoseconds);

/* Every callback starts with this. */
static inline uint64_t event_time(struct event_reader *reader, OTF2_TimeStamp ticks) {
    int64_t elapsed = (int64_t)(ticks - reader->definitions->first_tick);
    double nanoseconds = (double)elapsed * reader->tick;
    if (nanoseconds > -1e15 && nanoseconds < 2e18) {
        uint64_t time =
            reader->origin + (uint64_t)(reader->tick == 1 ? elapsed : (int64_t)(nanoseconds + 0.5));
        if (time >= reader->now && reader->has_begun)
            return reader->now = time;
    }
    event_reader_note_odd_time(reader, nanoseconds);
    return reader->now;
}

static inline OTF2_CallbackCode event_result(const struct event_reader *reader) {
    return reader->is_damaged ? OTF2_CALLBACK_INTERRUPT : OTF2_CALLBACK_SUCCESS;
}

/* Sets the error, and gives the result that stops the library. */
OTF2_CallbackCode event_reader_lacks(struct event_reader *reader, const char *kind, uint32_t id);

/* For an MPI event outside every MPI call: enters and leaves a call that the reader makes up. */
void event_reader_enter_call(struct event_reader *reader);
void event_reader_leave_call(struct event_reader *reader);

void mpi_events_register(OTF2_EvtReaderCallbacks *callbacks);
void stream_events_register(OTF2_EvtReaderCallbacks *callbacks);
void launch_events_register(OTF2_EvtReaderCallbacks *callbacks); /* those of a host's thread */

#endif
