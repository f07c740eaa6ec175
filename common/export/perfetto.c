/* The traces as Trace Event JSON: a track for each thread, and on it a slice for each frame that
 * lasts as long as that frame stays on the call stack. */
#include "base/json_writer.h"
#include "export/export.h"
#include "export/stacks.h"
#include "format/hpctrace/hpctrace.h"
#include "format/metadb/listed.h"

#include <inttypes.h>

struct slice {
    uint64_t start, end;
    uint32_t stack; /* or TRACE_UNKNOWN */
};

struct timeline {
    struct stream_reader *reader;
    const struct dataset *dataset;
    struct output *output;
    struct stacks stacks;
    ARRAY(uint32_t) depths;         /* by stack */
    ARRAY(struct profile) profiles; /* those with records, without their values */
    struct trace trace;
    /* Numbers in JSON have too few digits for nanoseconds since 1970, so times count from here. */
    uint64_t origin;
    struct names processes;
    ARRAY(struct slice) slices; /* of one trace, by start; a caller comes before its callees */
    ARRAY(size_t) open;         /* the slice at each depth */
    struct json_writer json;
};

static bool keep_profile(struct profile *profile, void *argument, struct error *error) {
    struct timeline *timeline = argument;
    if (!trace_read(&timeline->trace, profile, error))
        return false;
    if (timeline->trace.count == 0)
        return true;
    timeline->origin = MIN(timeline->origin, timeline->trace.records[0].time);
    array_free(&profile->values);
    array_push(&timeline->profiles, *profile);
    *profile = (struct profile){0};
    return true;
}

static void measure_depths(struct timeline *timeline) {
    const struct cct *tree = &timeline->stacks.tree;
    array_extend(&timeline->depths, cct_size(tree));
    for (uint32_t stack = 1; stack < cct_size(tree); stack++)
        timeline->depths.items[stack] = timeline->depths.items[cct_parent(tree, stack)] + 1;
}

/* Idle time gets the root, and so no slice. */
static bool read_stacks(struct timeline *timeline, struct profile *profile, struct error *error) {
    const struct cct *tree = timeline->stacks.source;
    if (!trace_load(&timeline->trace, profile, error))
        return false;
    for (size_t i = 0; i < profile->trace_links.count; i++) {
        uint32_t *context = &profile->trace_links.items[i].context;
        uint32_t meant = timeline->trace.is_call_trace ? cct_frame(tree, *context) : *context;
        *context = timeline->stacks.of_context.items[metadb_listed_context(tree, meant)];
    }
    return trace_decode(&timeline->trace, profile, error);
}

static uint32_t caller_of(const struct timeline *timeline, uint32_t stack) {
    return stack == TRACE_UNKNOWN ? CCT_ROOT : cct_parent(&timeline->stacks.tree, stack);
}

/* Ends the slices that are not part of the stack, and starts those that it lacks. */
static void move_to(struct timeline *timeline, uint32_t stack, uint64_t time) {
    size_t depth = stack == TRACE_UNKNOWN ? 1 : timeline->depths.items[stack];
    size_t shared = depth;
    for (uint32_t outer = stack; shared > 0; shared--, outer = caller_of(timeline, outer)) {
        if (shared <= timeline->open.count &&
            timeline->slices.items[timeline->open.items[shared - 1]].stack == outer)
            break;
    }
    for (size_t i = shared; i < timeline->open.count; i++)
        timeline->slices.items[timeline->open.items[i]].end = time;
    size_t first = timeline->slices.count;
    array_extend(&timeline->slices, first + depth - shared);
    array_reserve(&timeline->open, depth);
    timeline->open.count = depth;
    for (; depth > shared; depth--, stack = caller_of(timeline, stack)) {
        timeline->open.items[depth - 1] = first + depth - 1 - shared;
        timeline->slices.items[timeline->open.items[depth - 1]] = (struct slice){time, time, stack};
    }
}

/* A record holds until the next one, so the last takes no time. */
static void make_slices(struct timeline *timeline) {
    const struct trace_record *records = timeline->trace.records;
    size_t count = timeline->trace.count;
    timeline->slices.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count)
            move_to(timeline, CCT_ROOT, records[i].time);
        else if (records[i].time < records[i + 1].time)
            move_to(timeline, records[i].context, records[i].time);
    }
}

struct track {
    uint32_t pid, tid;
};

static void begin_event(struct json_writer *json, const char *phase, const char *name,
                        struct track track) {
    json_begin_object(json, NULL);
    json_put_text(json, "ph", phase);
    json_put_text(json, "name", name);
    json_put_count(json, "pid", track.pid);
    json_put_count(json, "tid", track.tid);
}

static void put_name(struct json_writer *json, const char *what, struct track track,
                     const char *name) {
    begin_event(json, "M", what, track);
    json_begin_object(json, "args");
    json_put_text(json, "name", name);
    json_end_object(json);
    json_end_object(json);
}

static void add_process_name(struct buffer *name, const struct profile *profile) {
    if (profile->strings[PROFILE_GROUP])
        buffer_printf(name, "%s: ", profile->strings[PROFILE_GROUP]);
    if (profile->strings[PROFILE_PROGRAM])
        buffer_printf(name, "%s ", profile->strings[PROFILE_PROGRAM]);
    buffer_printf(name, "rank %u", profile->rank);
    if (profile->strings[PROFILE_HOST])
        buffer_printf(name, " on %s", profile->strings[PROFILE_HOST]);
    if (profile->pid)
        buffer_printf(name, ", pid %" PRIu64, profile->pid);
}

/* Real process ids repeat from host to host, so tracks are numbered afresh. */
static struct track put_track(struct timeline *timeline, size_t number) {
    const struct profile *profile = &timeline->profiles.items[number];
    struct buffer name = {0};
    add_process_name(&name, profile);
    size_t known = names_count(&timeline->processes);
    struct track track = {names_add(&timeline->processes, buffer_text(&name)),
                          (uint32_t)(timeline->profiles.count + 1 + number)};
    if (track.pid == known)
        put_name(&timeline->json, "process_name", track, buffer_text(&name));
    name.count = 0;
    buffer_printf(&name, "thread %u", profile->thread);
    for (size_t i = 0; i < profile->tuple.count; i++) {
        if (profile->tuple.items[i].kind == IDENTIFIER_GPU_STREAM)
            buffer_printf(&name, ", GPU stream %" PRIu64, profile->tuple.items[i].logical);
    }
    put_name(&timeline->json, "thread_name", track, buffer_text(&name));
    array_free(&name);
    return track;
}

static bool write_track(struct timeline *timeline, size_t number, struct error *error) {
    const struct stacks *stacks = &timeline->stacks;
    struct json_writer *json = &timeline->json;
    if (!read_stacks(timeline, &timeline->profiles.items[number], error))
        return false;
    make_slices(timeline);
    struct track track = put_track(timeline, number);
    for (size_t i = 0; i < timeline->slices.count; i++) {
        const struct slice *slice = &timeline->slices.items[i];
        const char *name = slice->stack == TRACE_UNKNOWN
                               ? TRACE_UNKNOWN_NAME
                               : stacks_frame_name(stacks, stacks_frame(stacks, slice->stack));
        begin_event(json, "X", name, track);
        json_put_number(json, "ts", (double)(slice->start - timeline->origin) / 1000);
        json_put_number(json, "dur", (double)(slice->end - slice->start) / 1000);
        json_end_object(json);
        if (!output_drain(timeline->output, error))
            return false;
    }
    return true;
}

static void put_other_data(struct timeline *timeline) {
    const struct dataset *dataset = timeline->dataset;
    struct json_writer *json = &timeline->json;
    json_begin_object(json, "otherData");
    json_put_text(json, "title", dataset->title ? dataset->title : "");
    json_put_wide_count(json, "origin", timeline->origin);
    json_begin_object(json, "totals");
    for (uint32_t id = 0; id < metrics_count(&dataset->metrics); id++) {
        const struct metric *metric = metrics_get(&dataset->metrics, id);
        if (metric_is_cost(metric))
            json_put_number(json, metric->name, stream_reader_total(timeline->reader, id));
    }
    json_end_object(json);
    json_end_object(json);
}

/* Viewers know the format by its first key. */
static bool write_timeline(struct timeline *timeline, struct error *error) {
    struct json_writer *json = &timeline->json;
    if (timeline->profiles.count == 0)
        return fail(error, "the stream has no traces; hpcrun records them with -t");
    stacks_init(&timeline->stacks, &timeline->dataset->tree, false);
    measure_depths(timeline);
    timeline->trace.is_quiet = true; /* each has been read once before */
    json_begin_object(json, NULL);
    json_begin_array(json, "traceEvents");
    for (size_t i = 0; i < timeline->profiles.count; i++) {
        message_progress(i, timeline->profiles.count, "traces");
        if (!write_track(timeline, i, error))
            return false;
    }
    message_progress(timeline->profiles.count, timeline->profiles.count, "traces");
    json_end_array(json);
    put_other_data(timeline);
    json_end_object(json);
    json_end_line(json);
    return true;
}

bool export_perfetto(struct stream_reader *reader, const struct dataset *dataset,
                     struct output *output, struct error *error) {
    struct timeline timeline = {reader, dataset, output, .origin = UINT64_MAX};
    json_writer_init(&timeline.json, &output->pending);
    bool done = stream_reader_visit(reader, keep_profile, &timeline, error) &&
                write_timeline(&timeline, error);
    for (size_t i = 0; i < timeline.profiles.count; i++)
        profile_free(&timeline.profiles.items[i]);
    array_free(&timeline.profiles);
    stacks_free(&timeline.stacks);
    array_free(&timeline.depths);
    trace_free(&timeline.trace);
    names_free(&timeline.processes);
    array_free(&timeline.slices);
    array_free(&timeline.open);
    json_writer_free(&timeline.json);
    return done;
}
