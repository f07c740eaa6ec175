#include "analysis/timeline/thread_trace.h"

#include "cct/placeholder.h"
#include "filter/reshape.h"

#include <math.h>

#define KEY_OF_GAP (TRACE_UNKNOWN - 1)

enum {
    LEAST_SAMPLES = 20, /* for their mean to say what each is worth */
};

/* Threads live for much the same time, and have CPU time in proportion to their samples. */
static double share_of_sum(const struct run *run, const struct run_thread *thread,
                           enum quantity clock) {
    double share = clock == QUANTITY_WALL_TIME
                       ? 1 / (double)run->threads_in_sums
                       : (double)thread->trace_records / (double)run->records_in_sums;
    for (uint32_t metric = 0; metric < run->totals.count; metric++) {
        if (run_metric(run, metric)->unit.quantity == clock && run->totals.items[metric] > 0)
            return share * run->totals.items[metric] * metric_seconds(run_metric(run, metric)) *
                   1e9;
    }
    return NAN;
}

/* In nanoseconds; NaN if the thread has no such clock. */
static double measured_time(const struct run *run, const struct run_thread *thread,
                            enum quantity clock) {
    if (thread->trace_records)
        return share_of_sum(run, thread, clock);
    for (size_t i = 0; i < thread->time_count; i++) {
        const struct thread_time *time = &run->times.items[thread->first_time + i];
        if (run_metric(run, time->metric)->unit.quantity == clock)
            return thread_time_total(time) * metric_seconds(run_metric(run, time->metric)) * 1e9;
    }
    return NAN;
}

static double stated_duration(const struct run_thread *thread) {
    struct time_span span = trace_stated_span(&thread->trace);
    return (double)(span.end - span.start);
}

/* hpcrun's events IO and MEMLEAK trace each call whose bytes they count. Where such a frame has no
 * time, its records are no samples of the clock. */
void run_list_traced_contexts(struct run *run) {
    const struct cct *tree = &run->dataset.tree;
    struct traced_context *traced = run->traced = allocate(cct_size(tree), sizeof *traced);
    uint8_t *quantities = allocate(cct_size(tree), sizeof *quantities); /* a bit each, by frame */
    traced[CCT_ROOT].is_gap = true;
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        const struct scope *scope = cct_scope(tree, context);
        traced[context] = scope->relation == RELATION_CALLED
                              ? (struct traced_context){context & (UINT32_MAX >> 2),
                                                        .is_gap = scope_is_idle(scope)}
                              : traced[cct_parent(tree, context)];
    }
    for (size_t i = 0; i < run->sums.count; i++) {
        struct value own = run->sums.items[i];
        if (own.cost > 0)
            quantities[traced[own.context].frame] |=
                (uint8_t)(1U << run_metric(run, own.metric)->unit.quantity);
    }
    for (uint32_t context = 0; context < cct_size(tree); context++)
        traced[context].is_counted_call = quantities[traced[context].frame] == 1U << QUANTITY_BYTES;
    free(quantities);
}

static uint32_t key_of_context(const struct thread_reader *reader, uint32_t context) {
    return reader->keys ? reader->keys[context] : context;
}

static uint32_t key_of_link(const void *argument, const struct trace_link *link,
                            bool is_call_trace) {
    const struct thread_reader *reader = argument;
    struct traced_context traced = reader->run->traced[link->context];
    if (reader->marks_gaps && traced.is_gap)
        return KEY_OF_GAP;
    if (reader->has_clock && traced.is_counted_call)
        return reader->marks_gaps ? KEY_OF_GAP : reader->idle_key;
    return key_of_context(reader, is_call_trace ? traced.frame : link->context);
}

/* hpcrun stops its clock for most of MPI_Init and MPI_Finalize. Such a gap is known by its being
 * about as long as what the trace has beyond the profile, or a good part of that. */
static bool is_unmeasured(struct thread_cursor *thread, uint64_t length, bool starts_trace) {
    bool fits =
        length >= thread->unmeasured / 3 && length < thread->unmeasured + thread->unmeasured / 8;
    if (fits || starts_trace)
        thread->unmeasured -= MIN(length, thread->unmeasured);
    return fits || starts_trace;
}

/* A gap that ends a part is left to the next, which has the sample after it. */
static void fill_gaps(struct trace_part *part, struct trace_cursor *cursor,
                      struct thread_cursor *thread) {
    struct trace_record *records = part->records;
    bool starts_trace = cursor->position == part->count;
    if (!cursor->is_at_end && part->count > 1 && records[part->count - 1].context == KEY_OF_GAP) {
        part->count--;
        cursor->position--;
    }
    for (size_t i = 0, count = part->count; i < count; i++) {
        if (records[i].context != KEY_OF_GAP)
            continue;
        size_t first = i;
        for (; i < count && records[i].context == KEY_OF_GAP; i++) {
            if (i + 1 == count || is_unmeasured(thread, records[i + 1].time - records[i].time,
                                                starts_trace && first == 0))
                records[i].context = TRACE_UNKNOWN;
        }
        for (size_t at = i; at-- > first;) {
            if (records[at].context == KEY_OF_GAP)
                records[at].context = records[at + 1].context;
        }
    }
}

/* Finds the key of idle time, and whether hpc-filter took costs that the trace still has. */
static void look_at_links(struct thread_reader *reader) {
    const struct cct *tree = &reader->run->dataset.tree;
    reader->idle_key = key_of_context(reader, CCT_ROOT);
    reader->is_filtered = false;
    for (size_t i = 0; i < reader->links.trace_links.count; i++) {
        uint32_t context = reader->links.trace_links.items[i].context;
        const struct scope *frame = cct_scope(tree, reader->run->traced[context].frame);
        if (scope_is_idle(frame))
            reader->idle_key = key_of_context(reader, context);
        reader->is_filtered |= frame->kind == SCOPE_PLACEHOLDER &&
                               strcmp(cct_name(tree, frame->name), FILTERED_OUT) == 0;
    }
}

/* Reads the whole trace to compare it with the profile's CPU time. */
static bool weigh_samples(struct thread_reader *reader, struct trace_cursor stored, double cpu_time,
                          struct thread_cursor *thread, struct error *error) {
    const double tolerance = 0.1;
    const struct trace_part *part = &reader->trace.part;
    struct trace_record last = {.context = KEY_OF_GAP};
    uint64_t samples = 0;
    uint64_t running = 0;
    stored.is_quiet = true;
    while (!stored.is_at_end) {
        if (!trace_next(&reader->trace, &stored, TRACE_PART_RECORDS, error))
            return false;
        for (size_t i = 0; i < part->count; last = part->records[i++]) {
            samples += part->records[i].context != KEY_OF_GAP;
            running += last.context != KEY_OF_GAP ? part->records[i].time - last.time : 0;
        }
    }
    if (samples >= LEAST_SAMPLES && fabs((double)running - cpu_time) > tolerance * cpu_time)
        thread->sample_worth = nanoseconds_of(fmin(cpu_time / (double)samples / 1e9, 1e6));
    return true;
}

/* Each sample lasts as long as it is worth, or until the next if that is not much later. What it
 * gets too much or too little is carried over. */
static void retime_samples(struct thread_reader *reader, struct thread_cursor *thread,
                           bool is_last) {
    struct trace_part *part = &reader->trace.part;
    int64_t worth = (int64_t)thread->sample_worth;
    uint64_t previous = thread->time;
    reader->retimed.count = 0;
    for (size_t i = 0; i < part->count; i++) {
        struct trace_record record = part->records[i];
        bool is_sample = record.context != KEY_OF_GAP;
        if (!is_sample && previous && !(is_last && i + 1 == part->count))
            continue;
        int64_t distance = previous ? (int64_t)(record.time - previous) : 0;
        if (distance > thread->credit + worth) {
            distance = MAX(thread->credit, 0);
            struct trace_record idle = {.time = previous + (uint64_t)distance,
                                        .context = reader->idle_key};
            array_push(&reader->retimed, idle);
        }
        thread->credit += (is_sample ? worth : 0) - distance;
        record.context = is_sample ? record.context : reader->idle_key;
        array_push(&reader->retimed, record);
        previous = record.time;
    }
    part->records = reader->retimed.items;
    part->count = reader->retimed.count;
}

bool thread_trace_next(struct thread_reader *reader, struct thread_cursor *cursor, size_t most,
                       struct error *error) {
    const struct run_thread *thread = cursor->thread;
    if (!spool_load_links(&reader->run->spool, thread->trace_links, &reader->links, error))
        return false;
    struct trace_cursor stored = {&thread->trace,
                                  reader->links.trace_links.items,
                                  reader->links.trace_links.count,
                                  key_of_link,
                                  reader,
                                  reader->is_quiet,
                                  .position = cursor->position};
    bool is_adjusted = !reader->keeps_gaps && thread->role != THREAD_GPU_STREAM &&
                       thread->trace.encoding != TRACE_ENCODING_HELD;
    double wall_time = is_adjusted ? measured_time(reader->run, thread, QUANTITY_WALL_TIME) : NAN;
    double cpu_time = measured_time(reader->run, thread, QUANTITY_CPU_TIME);
    reader->has_clock = is_adjusted && (wall_time > 0 || cpu_time > 0);
    if (cursor->position == 0 && wall_time > 0 && stated_duration(thread) > wall_time)
        cursor->unmeasured = (uint64_t)(stated_duration(thread) - wall_time);
    if (is_adjusted && isnan(wall_time) && cpu_time > 0) {
        look_at_links(reader);
        reader->marks_gaps = true;
        if (cursor->position == 0 && !reader->is_filtered &&
            !weigh_samples(reader, stored, cpu_time, cursor, error))
            return false;
    }
    reader->marks_gaps = !isnan(wall_time) || cursor->sample_worth;
    if (!trace_next(&reader->trace, &stored, most, error))
        return false;
    struct trace_part *part = &reader->trace.part;
    if (cursor->sample_worth)
        retime_samples(reader, cursor, stored.is_at_end);
    else if (reader->marks_gaps)
        fill_gaps(part, &stored, cursor);
    cursor->position = stored.position;
    cursor->is_at_end = stored.is_at_end;
    if (part->count)
        cursor->time = part->records[part->count - 1].time;
    return true;
}

double run_share_on_cpu(const struct run *run) {
    double running = 0;
    double spans = 0;
    for (size_t i = 0; i < run->threads.count; i++) {
        const struct run_thread *thread = &run->threads.items[i];
        double cpu_time = measured_time(run, thread, QUANTITY_CPU_TIME);
        if (!isnan(measured_time(run, thread, QUANTITY_WALL_TIME)))
            return 1;
        if (cpu_time > 0 && stated_duration(thread) > 0) {
            running += cpu_time;
            spans += stated_duration(thread);
        }
    }
    return running < spans ? running / spans : 1;
}

void thread_reader_free(struct thread_reader *reader) {
    trace_reader_free(&reader->trace);
    profile_free(&reader->links);
    array_free(&reader->retimed);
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
