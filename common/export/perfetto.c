/* The traces as Trace Event JSON: a track for each thread, and on it a slice for each frame that
 * lasts as long as that frame stays on the call stack. */
#include "analysis/timeline/thread_trace.h"
#include "analysis/view.h"
#include "base/json_writer.h"
#include "cct/placeholder.h"
#include "export/export.h"

#include <inttypes.h>

struct slice {
    uint64_t start, end;
    uint32_t stack; /* a row of the function tree, or TRACE_UNKNOWN */
};

struct perfetto {
    const struct run *run;
    struct output *output;
    struct view stacks;
    ARRAY(const struct run_thread *) threads; /* those with records */
    struct thread_reader reader;              /* its keys are stacks */
    /* Numbers in JSON have too few digits for nanoseconds since 1970, so times count from here. */
    uint64_t origin;
    struct names processes;
    ARRAY(struct slice) slices; /* of one trace, by start; a caller comes before its callees */
    ARRAY(size_t) open;         /* the slice at each depth */
    struct json_writer json;
};

/* By context. Idle time, and time in no function, get row 0 and so no slice. */
static uint32_t *list_stacks(struct perfetto *perfetto) {
    const struct cct *tree = &perfetto->run->dataset.tree;
    struct visits visits = visits_list(tree, NULL);
    view_build(&perfetto->stacks, perfetto->run, &visits,
               &(struct view_request){.kind = VIEW_PATHS});
    visits_free(&visits);
    uint32_t *stacks = allocate(cct_size(tree), sizeof *stacks);
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        uint32_t row = perfetto->stacks.contexts[context].owner;
        if (perfetto->stacks.rows.items[row].function &&
            !scope_is_idle(cct_scope(tree, cct_frame(tree, context))))
            stacks[context] = row;
    }
    return stacks;
}

static bool read_stacks(struct perfetto *perfetto, const struct run_thread *thread,
                        struct error *error) {
    return thread_trace_next(&perfetto->reader, &(struct thread_cursor){.thread = thread}, 0,
                             error);
}

static bool find_traces(struct perfetto *perfetto, struct error *error) {
    const struct run *run = perfetto->run;
    for (size_t i = 0; i < run->threads.count; i++) {
        const struct run_thread *thread = &run->threads.items[i];
        if (!read_stacks(perfetto, thread, error))
            return false;
        if (perfetto->reader.trace.part.count == 0)
            continue;
        perfetto->origin = MIN(perfetto->origin, perfetto->reader.trace.part.records[0].time);
        array_push(&perfetto->threads, thread);
    }
    return perfetto->threads.count > 0 ||
           fail(error, "the stream has no traces; hpcrun records them with -t");
}

static uint32_t caller_of(const struct perfetto *perfetto, uint32_t stack) {
    return stack == TRACE_UNKNOWN ? 0 : perfetto->stacks.rows.items[stack].parent;
}

static size_t frames_in(const struct perfetto *perfetto, uint32_t stack) {
    if (stack == TRACE_UNKNOWN)
        return 1;
    return stack ? perfetto->stacks.rows.items[stack].depth + 1 : 0;
}

/* Ends the slices that are not part of the stack, and starts those that it lacks. */
static void move_to(struct perfetto *perfetto, uint32_t stack, uint64_t time) {
    size_t depth = frames_in(perfetto, stack);
    size_t shared = depth;
    for (uint32_t outer = stack; shared > 0; shared--, outer = caller_of(perfetto, outer)) {
        if (shared <= perfetto->open.count &&
            perfetto->slices.items[perfetto->open.items[shared - 1]].stack == outer)
            break;
    }
    for (size_t i = shared; i < perfetto->open.count; i++)
        perfetto->slices.items[perfetto->open.items[i]].end = time;
    size_t first = perfetto->slices.count;
    array_extend(&perfetto->slices, first + depth - shared);
    array_reserve(&perfetto->open, depth);
    perfetto->open.count = depth;
    for (; depth > shared; depth--, stack = caller_of(perfetto, stack)) {
        perfetto->open.items[depth - 1] = first + depth - 1 - shared;
        perfetto->slices.items[perfetto->open.items[depth - 1]] = (struct slice){time, time, stack};
    }
}

/* A record holds until the next one, so the last takes no time. */
static void make_slices(struct perfetto *perfetto) {
    const struct trace_record *records = perfetto->reader.trace.part.records;
    size_t count = perfetto->reader.trace.part.count;
    perfetto->slices.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count)
            move_to(perfetto, 0, records[i].time);
        else if (records[i].time < records[i + 1].time)
            move_to(perfetto, records[i].context, records[i].time);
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

static void add_process_name(struct buffer *name, const struct run_thread *thread) {
    if (*thread->group)
        buffer_printf(name, "%s: ", thread->group);
    if (*thread->program)
        buffer_printf(name, "%s ", thread->program);
    buffer_printf(name, "%s %u", rank_noun(thread->has_no_rank), thread->rank);
    if (*thread->host)
        buffer_printf(name, " on %s", thread->host);
    if (thread->pid)
        buffer_printf(name, ", pid %" PRIu64, thread->pid);
}

/* Real process ids repeat from host to host, so tracks are numbered afresh. */
static struct track put_track(struct perfetto *perfetto, size_t number) {
    const struct run_thread *thread = perfetto->threads.items[number];
    struct buffer name = {0};
    add_process_name(&name, thread);
    size_t known = names_count(&perfetto->processes);
    struct track track = {names_add(&perfetto->processes, buffer_text(&name)),
                          (uint32_t)(perfetto->threads.count + 1 + number)};
    if (track.pid == known)
        put_name(&perfetto->json, "process_name", track, buffer_text(&name));
    name.count = 0;
    buffer_printf(&name, "thread %u", thread->thread);
    if (thread->role == THREAD_GPU_STREAM)
        buffer_printf(&name, ", GPU stream %" PRIu64, thread->gpu_stream);
    put_name(&perfetto->json, "thread_name", track, buffer_text(&name));
    array_free(&name);
    return track;
}

static bool write_track(struct perfetto *perfetto, size_t number, struct error *error) {
    struct json_writer *json = &perfetto->json;
    if (!read_stacks(perfetto, perfetto->threads.items[number], error))
        return false;
    make_slices(perfetto);
    struct track track = put_track(perfetto, number);
    for (size_t i = 0; i < perfetto->slices.count; i++) {
        const struct slice *slice = &perfetto->slices.items[i];
        const char *name = slice->stack == TRACE_UNKNOWN
                               ? TRACE_UNKNOWN_NAME
                               : view_place(&perfetto->stacks, slice->stack).name;
        begin_event(json, "X", name, track);
        json_put_number(json, "ts", (double)(slice->start - perfetto->origin) / 1000);
        json_put_number(json, "dur", (double)(slice->end - slice->start) / 1000);
        json_end_object(json);
        if (!output_drain(perfetto->output, error))
            return false;
    }
    return true;
}

static void put_other_data(struct perfetto *perfetto) {
    const struct dataset *dataset = &perfetto->run->dataset;
    struct json_writer *json = &perfetto->json;
    json_begin_object(json, "otherData");
    json_put_text(json, "title", dataset->title ? dataset->title : "");
    json_put_wide_count(json, "origin", perfetto->origin);
    json_begin_object(json, "totals");
    for (uint32_t id = 0; id < metrics_count(&dataset->metrics); id++) {
        const struct metric *metric = metrics_get(&dataset->metrics, id);
        if (metric_is_cost(metric))
            json_put_number(json, metric->name, perfetto->run->totals.items[id]);
    }
    json_end_object(json);
    json_end_object(json);
}

/* Viewers know the format by its first key. */
static bool write_tracks(struct perfetto *perfetto, struct error *error) {
    struct json_writer *json = &perfetto->json;
    perfetto->reader.is_quiet = true; /* each has been read once before */
    json_begin_object(json, NULL);
    json_begin_array(json, "traceEvents");
    for (size_t i = 0; i < perfetto->threads.count; i++) {
        message_progress(i, perfetto->threads.count, "traces");
        if (!write_track(perfetto, i, error))
            return false;
    }
    message_progress(perfetto->threads.count, perfetto->threads.count, "traces");
    json_end_array(json);
    put_other_data(perfetto);
    json_end_object(json);
    json_end_line(json);
    return true;
}

bool export_perfetto(const struct run *run, const char *metric, struct output *output,
                     struct error *error) {
    (void)metric;
    struct perfetto perfetto = {run, output, .origin = UINT64_MAX};
    uint32_t *stacks = list_stacks(&perfetto);
    perfetto.reader = (struct thread_reader){run, stacks, .keeps_gaps = true};
    json_writer_init(&perfetto.json, &output->pending);
    bool done = find_traces(&perfetto, error) && write_tracks(&perfetto, error);
    view_free(&perfetto.stacks);
    array_free(&perfetto.threads);
    thread_reader_free(&perfetto.reader);
    free(stacks);
    names_free(&perfetto.processes);
    array_free(&perfetto.slices);
    array_free(&perfetto.open);
    json_writer_free(&perfetto.json);
    return done;
}
