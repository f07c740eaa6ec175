#include "analysis/thread_trace.h"

#include "cct/placeholder.h"

#define KEY_OF_GAP (TRACE_UNKNOWN - 1)

static bool measures_wall_time(const struct run *run, const struct run_thread *thread) {
    for (size_t i = 0; i < thread->time_count; i++) {
        uint32_t metric = run->times.items[thread->first_time + i].metric;
        if (run_metric(run, metric)->unit.quantity == QUANTITY_WALL_TIME)
            return true;
    }
    return false;
}

static void link_to_keys(struct trace_reader *reader, const struct run *run, const uint32_t *keys,
                         bool marks_gaps) {
    const struct cct *tree = &run->dataset.tree;
    for (size_t i = 0; i < reader->profile.trace_links.count; i++) {
        uint32_t *context = &reader->profile.trace_links.items[i].context;
        uint32_t frame = cct_frame(tree, *context);
        if (marks_gaps && (frame == CCT_ROOT || scope_is_idle(cct_scope(tree, frame))))
            *context = KEY_OF_GAP;
        else
            *context = keys[reader->trace.is_call_trace ? frame : *context];
    }
}

/* A gap that ends a part is left to the next, which has the sample after it. One that starts
 * the trace is in no profile: hpcrun takes no samples in most of MPI_Init. */
static void fill_gaps(struct trace *trace) {
    struct trace_record *records = trace->records;
    if (trace->has_more && trace->count > 1 && records[trace->count - 1].context == KEY_OF_GAP)
        trace->count--;
    for (size_t i = 0;
         trace->first_record == 0 && i < trace->count && records[i].context == KEY_OF_GAP; i++)
        records[i].context = TRACE_UNKNOWN;
    uint32_t next = TRACE_UNKNOWN;
    for (size_t i = trace->count; i-- > 0;) {
        next = records[i].context == KEY_OF_GAP ? next : records[i].context;
        records[i].context = next;
    }
}

bool trace_reader_next(struct trace_reader *reader, const struct run *run, const uint32_t *keys,
                       struct trace_position *position, size_t most, struct error *error) {
    struct trace *trace = &reader->trace;
    struct profile *profile = &reader->profile;
    trace->first_record = position->records;
    trace->most_records = most;
    if (!run_load_trace(run, position->thread, profile, error) ||
        !trace_load(trace, profile, error))
        return false;
    bool fills_gaps = !position->thread->is_gpu_stream && measures_wall_time(run, position->thread);
    link_to_keys(reader, run, keys, fills_gaps);
    if (!trace_decode(trace, profile, error))
        return false;
    if (fills_gaps)
        fill_gaps(trace);
    position->records += trace->count;
    position->is_at_end = !trace->has_more;
    if (trace->count) {
        position->is_disordered |= trace->records[0].time < position->time;
        position->time = trace->records[trace->count - 1].time;
    }
    return true;
}

void trace_reader_free(struct trace_reader *reader) {
    trace_free(&reader->trace);
    profile_free(&reader->profile);
}

bool run_require_traces(const struct run *run, const char *what, struct error *error) {
    for (size_t i = 0; i < run->threads.count; i++) {
        if (run->threads.items[i].trace.path)
            return true;
    }
    return fail(error, "%s needs traces, and this run has none; measure with hpcrun -t", what);
}
