#include "format/otf2/library/thread_events.h"

#include "base/file.h"
#include "cct/placeholder.h"
#include "format/otf2/library/location_state.h"

#include <math.h>

/* In nanoseconds. Without a date, times start so late that no clock's shift makes one negative. */
#define UNDATED_ORIGIN UINT64_C(10000000000000000)
#define LATEST_DATE UINT64_C(4000000000000000000)
#define MOST_STEP_BACK 1e6 /* which the correction of a clock may cause */

static uint32_t made_up_scope(struct event_reader *reader, const char *name,
                              enum region_kind kind) {
    struct scopes *scopes = reader->trace->intervals.tree->scopes;
    return scopes_add(scopes, (struct scope){.kind = SCOPE_FUNCTION,
                                             .name = names_add(&scopes->names, name),
                                             .region = (uint8_t)kind});
}

static inline uint32_t current_context(const struct event_reader *reader) {
    if (reader->stack.count)
        return array_last(&reader->stack).context;
    return reader->team ? reader->team : reader->entry;
}

static inline void open_region(struct event_reader *reader, struct open_region opened,
                               uint32_t parent, uint32_t scope) {
    opened.context = interval_enter(&reader->trace->intervals, &reader->location->thread,
                                    reader->now, parent, scope);
    array_push(&reader->stack, opened);
}

static void open_made_up(struct event_reader *reader, uint32_t parent, uint32_t scope) {
    open_region(reader, (struct open_region){.id = OTF2_UNDEFINED_REGION}, parent, scope);
}

/* Puts the thread in a context without a visit. */
static void stay_in(struct event_reader *reader, uint32_t context) {
    const struct cct *tree = reader->trace->intervals.tree;
    struct interval_thread *thread = &reader->location->thread;
    open_made_up(reader, cct_parent(tree, context), cct_scope_id(tree, context));
    thread->paths.items[array_last(&thread->stack).path].visits--;
}

static inline void start_call(struct event_reader *reader, enum region_use use) {
    struct trace_location *location = reader->location;
    reader->call_depth = reader->stack.count;
    mpi_record_entry(&reader->mpi, use == USE_MPI_TEST);
    reader->trace->faults.unrecorded_calls += use == USE_MPI_UNRECORDED;
    if (use == USE_MPI_FINALIZE)
        location->finished = location_record_count(location) - 1;
}

static inline void close_region(struct event_reader *reader) {
    struct trace_location *location = reader->location;
    struct defined_region *region = array_last(&reader->stack).region;
    interval_leave(&location->thread, reader->now);
    if (region)
        region->open--;
    if (reader->stack.count-- != reader->call_depth)
        return;
    reader->call_depth = 0;
    reader->collective = NO_POSITION;
    uint64_t unexplained = mpi_record_exit(&reader->mpi);
    if (region && region->use == USE_MPI_INIT)
        location->started = location_record_count(location) - 1;
    else if (region && region->use == USE_MPI_FINALIZE)
        location->finalized = location_record_count(location) - 1;
    else
        reader->trace->faults.unexplained_time += unexplained;
}

static void end_sample(struct event_reader *reader) {
    if (reader->is_sampled)
        close_region(reader);
    reader->is_sampled = false;
}

void event_reader_enter_call(struct event_reader *reader) {
    end_sample(reader);
    open_made_up(reader, current_context(reader), made_up_scope(reader, "<MPI call>", REGION_MPI));
    start_call(reader, USE_MPI);
}

void event_reader_leave_call(struct event_reader *reader) {
    if (reader->call_depth == reader->stack.count && !array_last(&reader->stack).region)
        close_region(reader);
}

/* A main thread runs from its first event to its last, also outside all regions. */
static void begin_location(struct event_reader *reader) {
    struct cct *tree = reader->trace->intervals.tree;
    bool is_main = reader->location->number == 0;
    reader->has_begun = true;
    if (reader->location->is_stream)
        return;
    uint32_t scope =
        scopes_add_entry(tree->scopes, is_main ? ENTRY_MAIN_THREAD : ENTRY_APPLICATION_THREAD);
    reader->entry = cct_child(tree, CCT_ROOT, scope);
    if (is_main)
        stay_in(reader, reader->entry);
}

void event_reader_note_odd_time(struct event_reader *reader, double nanoseconds) {
    double time = (double)reader->origin + nanoseconds;
    if (nanoseconds <= -1e15 || nanoseconds >= 2e18 ||
        time < (double)reader->now - MOST_STEP_BACK) {
        error_set(reader->error, "damaged: the time of an event is out of order");
        reader->is_damaged = true;
        nanoseconds = 0;
    }
    if (reader->has_begun)
        return;
    reader->now = reader->origin + (uint64_t)llround(nanoseconds);
    begin_location(reader);
}

OTF2_CallbackCode event_reader_lacks(struct event_reader *reader, const char *kind, uint32_t id) {
    error_set(reader->error, "damaged: an event refers to %s %u, which is not defined", kind, id);
    return OTF2_CALLBACK_INTERRUPT;
}

static inline void enter_region(struct event_reader *reader, struct defined_region *region,
                                uint32_t id, uint32_t parent) {
    region->open++;
    open_region(reader, (struct open_region){.region = region, .id = id}, parent, region->scope);
    if (region->use >= USE_MPI && !reader->call_depth)
        start_call(reader, region->use);
}

static OTF2_CallbackCode on_enter(EVENT_PARAMETERS, OTF2_RegionRef id) {
    struct event_reader *reader = state;
    struct defined_region *region = region_of(reader->definitions, id);
    if (!region)
        return event_reader_lacks(reader, "region", id);
    event_time(reader, ticks);
    end_sample(reader);
    if (region->use != USE_IGNORED)
        enter_region(reader, region, id, current_context(reader));
    return event_result(reader);
}

/* Regions within it that are still open end with it. */
static OTF2_CallbackCode leave_outer_region(struct event_reader *reader, uint32_t id) {
    const struct defined_region *region = region_of(reader->definitions, id);
    struct trace_faults *faults = &reader->trace->faults;
    if (!region)
        return event_reader_lacks(reader, "region", id);
    faults->stray_leaves += !region->open && region->use != USE_IGNORED;
    for (uint32_t open = region->open; open && region->open == open; close_region(reader)) {
        const struct defined_region *innermost = array_last(&reader->stack).region;
        faults->open_regions += innermost && innermost != region;
    }
    return event_result(reader);
}

static OTF2_CallbackCode on_leave(EVENT_PARAMETERS, OTF2_RegionRef id) {
    struct event_reader *reader = state;
    event_time(reader, ticks);
    end_sample(reader);
    if (!reader->stack.count || array_last(&reader->stack).id != id || id == OTF2_UNDEFINED_REGION)
        return leave_outer_region(reader, id);
    close_region(reader);
    return event_result(reader);
}

/* A sample's call path holds until the next event. */
static OTF2_CallbackCode on_sample(EVENT_PARAMETERS, OTF2_CallingContextRef id,
                                   IGNORED uint32_t distance,
                                   IGNORED OTF2_InterruptGeneratorRef generator) {
    struct event_reader *reader = state;
    event_time(reader, ticks);
    end_sample(reader);
    uint32_t context = call_path_context(reader->definitions, id, reader->entry);
    if (!context)
        return event_reader_lacks(reader, "calling context", id);
    reader->is_sampled = !reader->call_depth;
    if (reader->is_sampled)
        stay_in(reader, context);
    return event_result(reader);
}

static OTF2_CallbackCode on_unwound_enter(EVENT_PARAMETERS, OTF2_CallingContextRef id,
                                          IGNORED uint32_t distance) {
    struct event_reader *reader = state;
    event_time(reader, ticks);
    end_sample(reader);
    const struct definition *path = definition_of(reader->definitions, DEFINED_CALL_PATH, id);
    uint32_t context = call_path_context(reader->definitions, id, reader->entry);
    if (!path || !context)
        return event_reader_lacks(reader, "calling context", id);
    enter_region(reader, region_of(reader->definitions, path->call_path.region),
                 path->call_path.region, cct_parent(reader->trace->intervals.tree, context));
    return event_result(reader);
}

/* Until the next sample, the thread is in the caller. */
static OTF2_CallbackCode on_unwound_leave(EVENT_PARAMETERS, OTF2_CallingContextRef id) {
    struct event_reader *reader = state;
    const struct definition *path = definition_of(reader->definitions, DEFINED_CALL_PATH, id);
    if (!path)
        return event_reader_lacks(reader, "calling context", id);
    OTF2_CallbackCode result =
        on_leave(location_id, ticks, position, state, attributes, path->call_path.region);
    if (result != OTF2_CALLBACK_SUCCESS || path->call_path.parent == OTF2_UNDEFINED_CALLING_CONTEXT)
        return result;
    return on_sample(location_id, ticks, position, state, attributes, path->call_path.parent, 0, 0);
}

static OTF2_CallbackCode on_fork(EVENT_PARAMETERS, IGNORED OTF2_Paradigm model,
                                 IGNORED uint32_t threads) {
    struct event_reader *reader = state;
    uint64_t time = event_time(reader, ticks);
    if (reader->location->number == 0)
        array_push(&reader->forks, (struct thread_fork){time, current_context(reader)});
    return event_result(reader);
}

/* A worker's regions lie below the code in which the main thread last forked. Between its teams it
 * is idle. */
static OTF2_CallbackCode on_team_begin(EVENT_PARAMETERS, IGNORED OTF2_CommRef team) {
    struct event_reader *reader = state;
    uint64_t time = event_time(reader, ticks);
    if (reader->location->number == 0)
        return event_result(reader);
    end_sample(reader);
    if (reader->stack.count == 1 && array_last(&reader->stack).context == reader->entry)
        close_region(reader);
    while (reader->next_fork < reader->forks.count &&
           reader->forks.items[reader->next_fork].time <= time)
        reader->team = reader->forks.items[reader->next_fork++].context;
    return event_result(reader);
}

static OTF2_CallbackCode on_thread_begin(EVENT_PARAMETERS, IGNORED OTF2_CommRef contingent,
                                         IGNORED uint64_t sequence) {
    struct event_reader *reader = state;
    event_time(reader, ticks);
    if (reader->stack.count == 0)
        stay_in(reader, reader->entry);
    return event_result(reader);
}

/* Score-P may give the location to a later thread. */
static OTF2_CallbackCode on_thread_end(EVENT_PARAMETERS, IGNORED OTF2_CommRef contingent,
                                       IGNORED uint64_t sequence) {
    struct event_reader *reader = state;
    event_time(reader, ticks);
    end_sample(reader);
    if (reader->stack.count == 1 && reader->location->number && !reader->stack.items[0].region)
        close_region(reader);
    return event_result(reader);
}

static OTF2_CallbackCode on_program_begin(EVENT_PARAMETERS, OTF2_StringRef name,
                                          IGNORED uint32_t count,
                                          IGNORED const OTF2_StringRef *arguments) {
    struct event_reader *reader = state;
    event_time(reader, ticks);
    if (!reader->trace->program)
        reader->trace->program = path_base(defined_text(reader->definitions, name));
    return event_result(reader);
}

static OTF2_CallbackCode on_program_end(EVENT_PARAMETERS, IGNORED int64_t status) {
    event_time(state, ticks);
    return event_result(state);
}

/* The event that filled the buffer follows, with a time before the flush ends. */
static OTF2_CallbackCode on_flush(EVENT_PARAMETERS, OTF2_TimeStamp stop) {
    struct event_reader *reader = state;
    struct interval_thread *thread = &reader->location->thread;
    uint64_t start = event_time(reader, ticks);
    interval_enter(&reader->trace->intervals, thread, start, current_context(reader),
                   made_up_scope(reader, "TRACE BUFFER FLUSH", REGION_MEASUREMENT));
    interval_leave(thread, event_time(reader, stop));
    reader->now = start;
    return event_result(reader);
}

static OTF2_CallbackCode on_measurement(EVENT_PARAMETERS, OTF2_MeasurementMode mode) {
    struct event_reader *reader = state;
    uint32_t scope = made_up_scope(reader, "MEASUREMENT OFF", REGION_UNSTATED);
    event_time(reader, ticks);
    end_sample(reader);
    bool is_off = reader->stack.count && !array_last(&reader->stack).region &&
                  cct_scope_id(reader->trace->intervals.tree, current_context(reader)) == scope;
    if (mode == OTF2_MEASUREMENT_OFF && !is_off)
        open_made_up(reader, current_context(reader), scope);
    else if (mode == OTF2_MEASUREMENT_ON && is_off)
        close_region(reader);
    return event_result(reader);
}

static bool define_counter(struct event_reader *reader, struct definition *counter) {
    uint32_t id;
    if (!metrics_add_cost(reader->trace->metrics, defined_text(reader->definitions, counter->name),
                          defined_text(reader->definitions, counter->counter.description),
                          METRIC_SHOWN, &id, reader->error))
        return false;
    counter->counter.metric = id + 1;
    return true;
}

/* Counters are read just before an enter or a leave. What they gained since the last reading goes
 * to the region that the thread is still in. */
static OTF2_CallbackCode on_counters(EVENT_PARAMETERS, OTF2_MetricRef id, uint8_t count,
                                     const OTF2_Type *types, const OTF2_MetricValue *values) {
    struct event_reader *reader = state;
    struct definitions *definitions = reader->definitions;
    const struct definition *set = definition_of(definitions, DEFINED_COUNTER_SET, id);
    for (uint32_t i = 0; set && i < MIN(count, set->counter_set.end - set->counter_set.first);
         i++) {
        struct definition *counter = definition_of(
            definitions, DEFINED_COUNTER, definitions->members.items[set->counter_set.first + i]);
        if (!counter || !counter->counter.accumulates)
            continue;
        if (!counter->counter.metric && !define_counter(reader, counter))
            return OTF2_CALLBACK_INTERRUPT;
        uint32_t metric = counter->counter.metric - 1;
        double reading =
            types[i] == OTF2_TYPE_DOUBLE ? values[i].floating_point : (double)values[i].signed_int;
        while (reader->readings.count <= metric)
            array_push(&reader->readings, NAN);
        double gain = reading - reader->readings.items[metric];
        reader->readings.items[metric] = reading;
        if (gain > 0 && gain < 1e30 && reader->stack.count)
            interval_add_cost(&reader->location->thread, current_context(reader), metric, gain);
    }
    return OTF2_CALLBACK_SUCCESS;
}

static void thread_events_register(OTF2_EvtReaderCallbacks *callbacks) {
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on_leave);
    OTF2_EvtReaderCallbacks_SetCallingContextSampleCallback(callbacks, on_sample);
    OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback(callbacks, on_unwound_enter);
    OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback(callbacks, on_unwound_leave);
    OTF2_EvtReaderCallbacks_SetThreadForkCallback(callbacks, on_fork);
    OTF2_EvtReaderCallbacks_SetThreadTeamBeginCallback(callbacks, on_team_begin);
    OTF2_EvtReaderCallbacks_SetThreadBeginCallback(callbacks, on_thread_begin);
    OTF2_EvtReaderCallbacks_SetThreadEndCallback(callbacks, on_thread_end);
    OTF2_EvtReaderCallbacks_SetProgramBeginCallback(callbacks, on_program_begin);
    OTF2_EvtReaderCallbacks_SetProgramEndCallback(callbacks, on_program_end);
    OTF2_EvtReaderCallbacks_SetBufferFlushCallback(callbacks, on_flush);
    OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(callbacks, on_measurement);
    OTF2_EvtReaderCallbacks_SetMetricCallback(callbacks, on_counters);
    launch_events_register(callbacks);
}

struct event_reader *event_reader_create(struct definitions *definitions, struct error *error) {
    struct event_reader *reader = allocate(1, sizeof *reader);
    bool is_dated = definitions->date > UNDATED_ORIGIN && definitions->date < LATEST_DATE;
    *reader = (struct event_reader){definitions,
                                    definitions->trace,
                                    error,
                                    .tick = 1e9 / (double)definitions->ticks_per_second,
                                    .origin = is_dated ? definitions->date : UNDATED_ORIGIN,
                                    .mpi.trace = definitions->trace};
    return reader;
}

void event_reader_destroy(struct event_reader *reader) {
    mpi_recorder_free(&reader->mpi);
    array_free(&reader->forks);
    array_free(&reader->sites);
    id_map_free(&reader->site_numbers);
    array_free(&reader->stack);
    array_free(&reader->readings);
    free(reader);
}

static void start_location(struct event_reader *reader, struct trace_location *location) {
    if (!reader->location || reader->location->rank != location->rank) {
        reader->forks.count = reader->sites.count = 0;
        id_map_free(&reader->site_numbers);
    }
    reader->location = location;
    reader->has_begun = false;
    reader->now = reader->next_fork = reader->readings.count = 0;
    reader->team = reader->operation_depth = 0;
    reader->collective = location->finished = NO_POSITION;
    mpi_recorder_start(&reader->mpi, location);
}

static void finish_location(struct event_reader *reader) {
    struct trace_location *location = reader->location;
    end_sample(reader);
    for (; reader->stack.count; close_region(reader))
        reader->trace->faults.open_regions += array_last(&reader->stack).region != NULL;
    if (location->finished == NO_POSITION || location->finished < location->started)
        location->finished = MAX(location_record_count(location), 1) - 1;
    mpi_recorder_finish(&reader->mpi);
}

OTF2_ErrorCode event_reader_read(struct event_reader *reader, struct trace_location *location,
                                 OTF2_EvtReader *events, uint64_t most, uint64_t *count) {
    OTF2_ErrorCode code = OTF2_SUCCESS;
    start_location(reader, location);
    if (events) {
        OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
        (location->is_stream ? stream_events_register : thread_events_register)(callbacks);
        if (!location->is_stream && !location->has_no_rank)
            mpi_events_register(callbacks);
        OTF2_EvtReader_SetCallbacks(events, callbacks, reader);
        OTF2_EvtReaderCallbacks_Delete(callbacks);
        code = OTF2_EvtReader_ReadEvents(events, most, count);
    }
    finish_location(reader);
    return code;
}
