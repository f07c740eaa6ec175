#include "analysis/timeline/state_log.h"

#include "analysis/time_kinds.h"
#include "base/workers.h"

enum {
    LEAST_SAMPLES = 32, /* of a trace, for its statistics to mean anything */
    MEMORY_LIMIT = 32 << 20,
};

struct state_log *state_log_create(const struct log_request *request) {
    struct state_log *log = allocate(1, sizeof *log);
    *log = (struct state_log){*request, allocate(request->run->threads.count, sizeof *log->threads),
                              .spool.memory_limit = MEMORY_LIMIT};
    pthread_mutex_init(&log->lock, NULL);
    return log;
}

void state_log_destroy(struct state_log *log) {
    if (!log)
        return;
    for (size_t i = 0; i < log->request.run->threads.count; i++)
        array_free(&log->threads[i].parts);
    free(log->threads);
    spool_close(&log->spool);
    pthread_mutex_destroy(&log->lock);
    free(log->request.states);
    free(log);
}

/* The nanoseconds from one sample to the next, or 0 if the records are events with exact times. A
 * database does not say which it has, but only events give the number of calls. */
static double period_of(const struct run *run, const struct run_thread *thread,
                        const struct trace_part *part) {
    bool has_events = thread->trace.encoding == TRACE_ENCODING_HELD;
    for (size_t i = 0; i < thread->metric_count; i++) {
        uint32_t metric = run->metric_lists.items[thread->first_metric + i];
        if (run->samples.items[metric] > 0 && metric_is_thread_time(run_metric(run, metric)))
            return run_sampling_period(run, metric) * 1e9;
        has_events = run->samples.items[metric] == 0 &&
                     (has_events || metric_counts_calls(run_metric(run, metric)));
    }
    if (has_events || part->count < 2)
        return 0;
    return (double)(part->records[part->count - 1].time - part->records[0].time) /
           (double)(part->count - 1);
}

/* Gives the records their states, and leaves the first, the last, and those that change it. Neither
 * this loop nor the next has a branch, which could not be predicted. */
static size_t take_states(const uint32_t *states, struct trace_record *records, size_t count) {
    size_t kept = 0;
    uint32_t before = UINT32_MAX; /* no state */
    bool is_kept = true;
    for (size_t i = 0; i < count; i++) {
        struct trace_record record = records[i];
        record.context = record.context == TRACE_UNKNOWN ? 0 : states[record.context];
        records[kept] = record;
        is_kept = record.context != before;
        kept += is_kept;
        before = record.context;
    }
    return kept + !is_kept;
}

static size_t drop_repeats(struct trace_record *records, size_t count, uint32_t *latest) {
    size_t kept = 0;
    uint32_t before = *latest;
    for (size_t i = 0; i < count; i++) {
        struct trace_record record = records[kept] = records[i];
        kept += record.context != before;
        before = record.context;
    }
    *latest = before;
    return kept;
}

static bool store(struct state_log *log, struct thread_log *thread,
                  const struct trace_record *records, size_t count, struct error *error) {
    if (count == 0)
        return true;
    pthread_mutex_lock(&log->lock);
    array_push(&thread->parts, (struct spooled_values){log->spool.size, count});
    bool done = spool_append(
        &log->spool, (struct bytes){(const uint8_t *)records, count * sizeof *records}, error);
    pthread_mutex_unlock(&log->lock);
    return done;
}

bool state_log_add(void *argument, const struct thread_cursor *cursor, struct trace_part *part,
                   struct error *error) {
    struct state_log *log = argument;
    const struct log_request *request = &log->request;
    struct thread_log *thread = state_log_thread(log, cursor->thread);
    double period = period_of(request->run, cursor->thread, part);
    size_t count = take_states(request->states, part->records, part->count);
    if (request->revise_samples && part->total >= LEAST_SAMPLES && period > 0)
        request->revise_samples(part->records, count, period);
    count = drop_repeats(part->records, count, &thread->state);
    struct trace_record end = {cursor->time, 0};
    thread->is_whole = cursor->is_at_end;
    return store(log, thread, part->records, count, error) &&
           store(log, thread, &end, thread->is_whole && thread->state != 0, error);
}

struct completion {
    struct state_log *log;
    const struct run_thread *const *threads;
};

static bool read_thread(void *shared, void *slot, size_t item, struct error *error) {
    const struct completion *completion = shared;
    struct state_log *log = completion->log;
    struct thread_reader *reader = slot;
    struct thread_cursor cursor = {.thread = completion->threads[item]};
    reader->run = log->request.run;
    reader->keeps_gaps = log->request.keeps_gaps;
    while (!state_log_thread(log, cursor.thread)->is_whole) {
        if (!thread_trace_next(reader, &cursor, TRACE_PART_RECORDS, error) ||
            !state_log_add(log, &cursor, &reader->trace.part, error))
            return false;
    }
    return true;
}

static void free_reader(void *slot) {
    thread_reader_free(slot);
}

bool state_log_complete(struct state_log *log, const struct run_thread *const *threads,
                        size_t count, unsigned jobs, struct error *error) {
    static const struct ordered_work work = {sizeof(struct thread_reader), read_thread, NULL,
                                             .free_slot = free_reader};
    return ordered_run_jobs(&work, &(struct completion){log, threads}, count, jobs, error);
}
