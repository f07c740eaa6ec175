#include "analysis/timeline/thread_trace.h"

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

static uint32_t key_of_link(const void *argument, const struct trace_link *link,
                            bool is_call_trace) {
    const struct thread_reader *reader = argument;
    const struct cct *tree = &reader->run->dataset.tree;
    uint32_t frame = cct_frame(tree, link->context);
    if (reader->marks_gaps && (frame == CCT_ROOT || scope_is_idle(cct_scope(tree, frame))))
        return KEY_OF_GAP;
    return reader->keys[is_call_trace ? frame : link->context];
}

/* A gap that ends a part is left to the next, which has the sample after it. One that starts
 * the trace is in no profile: hpcrun takes no samples in most of MPI_Init. */
static void fill_gaps(struct trace_part *part, struct trace_cursor *cursor) {
    struct trace_record *records = part->records;
    bool is_first = cursor->position == part->count;
    if (!cursor->is_at_end && part->count > 1 && records[part->count - 1].context == KEY_OF_GAP) {
        part->count--;
        cursor->position--;
    }
    for (size_t i = 0; is_first && i < part->count && records[i].context == KEY_OF_GAP; i++)
        records[i].context = TRACE_UNKNOWN;
    uint32_t next = TRACE_UNKNOWN;
    for (size_t i = part->count; i-- > 0;) {
        next = records[i].context == KEY_OF_GAP ? next : records[i].context;
        records[i].context = next;
    }
}

bool thread_trace_next(struct thread_reader *reader, struct thread_cursor *cursor, size_t most,
                       struct error *error) {
    const struct run_thread *thread = cursor->thread;
    if (!spool_load_links(&reader->run->spool, thread->trace_links, &reader->links, error))
        return false;
    reader->marks_gaps = !reader->keeps_gaps && thread->role != THREAD_GPU_STREAM &&
                         thread->trace.encoding != TRACE_ENCODING_HELD &&
                         measures_wall_time(reader->run, thread);
    struct trace_cursor stored = {&thread->trace,
                                  reader->links.trace_links.items,
                                  reader->links.trace_links.count,
                                  key_of_link,
                                  reader,
                                  reader->is_quiet,
                                  .position = cursor->position};
    if (!trace_next(&reader->trace, &stored, most, error))
        return false;
    struct trace_part *part = &reader->trace.part;
    if (reader->marks_gaps)
        fill_gaps(part, &stored);
    cursor->position = stored.position;
    cursor->is_at_end = stored.is_at_end;
    if (part->count)
        cursor->time = part->records[part->count - 1].time;
    return true;
}

void thread_reader_free(struct thread_reader *reader) {
    trace_reader_free(&reader->trace);
    profile_free(&reader->links);
}

/* The trace is read only if nothing states its bounds. One that is gone has none. */
struct time_span thread_span(const struct run_thread *thread) {
    if (thread->span.end || !trace_exists(&thread->trace))
        return thread->span;
    struct time_span span = trace_stated_span(&thread->trace);
    struct trace_cursor cursor = {&thread->trace, .is_quiet = true};
    struct trace_reader reader = {0};
    struct error ignored;
    if (!span.start && trace_next(&reader, &cursor, 0, &ignored) && reader.part.count)
        span = (struct time_span){reader.part.records[0].time,
                                  reader.part.records[reader.part.count - 1].time};
    trace_reader_free(&reader);
    return span;
}

bool run_has_traces(const struct run *run) {
    for (size_t i = 0; i < run->threads.count; i++) {
        if (trace_exists(&run->threads.items[i].trace))
            return true;
    }
    return false;
}

bool run_require_traces(const struct run *run, const char *what, struct error *error) {
    return run_has_traces(run) ||
           fail(error, "%s needs traces, and this run has none; measure with hpcrun -t", what);
}
