#include "analysis/timeline/state_changes.h"

#include "analysis/time_kinds.h"
#include "base/workers.h"

enum {
    RECORDS_AT_ONCE = 4 << 20, /* of all threads together */
    LEAST_PART = 256,
    LEAST_SHARE = 24, /* of a batch, for one thread */
    MOST_PART = 16384,
    LEAST_SAMPLES = 32, /* of a trace, for its statistics to mean anything */
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS,
    USUAL_BATCH = 32768, /* changes; such a batch is sorted within the cache */
};

struct thread_changes {
    struct thread_cursor position;
    uint32_t state;
    struct change_list list;
    size_t taken; /* of the list, by earlier batches */
};

void state_changes_init(struct state_changes *changes, const struct changes_request *request) {
    *changes =
        (struct state_changes){.request = *request, .workers = workers_create(request->jobs)};
    changes->ahead = workers_create(MIN(request->jobs, 2));
    changes->threads = allocate(request->thread_count, sizeof *changes->threads);
    for (size_t i = 0; i < request->thread_count; i++)
        changes->threads[i].position.thread = request->threads[i];
}

static size_t part_size(const struct state_changes *changes) {
    return MIN(MAX(RECORDS_AT_ONCE / MAX(changes->request.thread_count, 1), LEAST_PART), MOST_PART);
}

/* Most records repeat the state, so the list gets only the room that the others need. */
static void note_changes(struct thread_changes *thread, uint32_t number, struct trace_part *trace) {
    size_t changed = 0;
    uint32_t state = thread->state;
    for (size_t i = 0; i < trace->count; i++) {
        struct trace_record record = trace->records[changed] = trace->records[i];
        changed += record.context != state; /* without a branch, which could not be predicted */
        state = record.context;
    }
    size_t count = thread->list.count - thread->taken;
    struct state_change *list = reallocate(NULL, count + changed + 1, sizeof *list);
    for (size_t i = 0; i < count; i++)
        list[i] = thread->list.items[thread->taken + i];
    for (size_t i = 0; i < changed; i++)
        list[count++] =
            (struct state_change){trace->records[i].time, number, trace->records[i].context};
    if (thread->position.is_at_end && state != 0)
        list[count++] = (struct state_change){thread->position.time, number, 0};
    array_free(&thread->list);
    thread->list = (struct change_list){list, count, count};
    thread->taken = 0;
    thread->state = state;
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

static bool read_part(void *shared, void *slot, size_t item, struct error *error) {
    const struct state_changes *changes = shared;
    const struct changes_request *request = &changes->request;
    struct thread_reader *reader = slot;
    struct thread_changes *thread = &changes->threads[changes->due.items[item]];
    reader->run = request->run;
    reader->keys = request->states;
    reader->keeps_gaps = request->keeps_gaps;
    if (!thread_trace_next(reader, &thread->position, part_size(changes), error))
        return false;
    struct trace_part *part = &reader->trace.part;
    for (struct trace_record *at = part->records; at < part->records + part->count; at++)
        at->context = at->context == TRACE_UNKNOWN ? 0 : at->context;
    double period = period_of(request->run, thread->position.thread, part);
    if (request->revise_samples && part->total >= LEAST_SAMPLES && period > 0)
        request->revise_samples(part->records, part->count, period);
    note_changes(thread, changes->due.items[item], part);
    return true;
}

static void free_reader(void *slot) {
    thread_reader_free(slot);
}

/* Reads on in each trace of which little is left in memory. */
static bool read_parts(struct state_changes *changes, struct error *error) {
    static const struct ordered_work work = {sizeof(struct thread_reader), read_part, NULL,
                                             free_reader};
    changes->due.count = 0;
    for (uint32_t i = 0; i < changes->request.thread_count; i++) {
        const struct thread_changes *thread = &changes->threads[i];
        if (!thread->position.is_at_end &&
            thread->list.count - thread->taken < part_size(changes) / 4)
            array_push(&changes->due, i);
    }
    return ordered_run(&work, changes, changes->due.count, changes->workers,
                       4 * (size_t)changes->request.jobs, error);
}

/* A stable radix sort: the changes of one thread at one time must keep their order. */
static void sort_batch(struct state_changes *changes, uint64_t first, uint64_t last) {
    size_t count = changes->next.count;
    array_reserve(&changes->spare, count);
    changes->spare.count = count;
    for (unsigned shift = 0; shift < 64 && (last - first) >> shift; shift += DIGIT_BITS) {
        struct state_change *from = changes->next.items;
        struct state_change *to = changes->spare.items;
        size_t starts[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[((from[i].time - first) >> shift) % DIGITS + 1]++;
        for (size_t digit = 0; digit < DIGITS; digit++)
            starts[digit + 1] += starts[digit];
        for (size_t i = 0; i < count; i++)
            to[starts[((from[i].time - first) >> shift) % DIGITS]++] = from[i];
        struct change_list sorted = changes->spare;
        changes->spare = changes->next;
        changes->next = sorted;
    }
}

/* The time up to which every thread's changes are known, and no thread has more than its share of a
 * batch. UINT64_MAX if that is all. */
static uint64_t find_horizon(const struct state_changes *changes) {
    size_t share = MAX(USUAL_BATCH / MAX(changes->request.thread_count, 1), LEAST_SHARE);
    uint64_t horizon = UINT64_MAX;
    for (size_t i = 0; i < changes->request.thread_count; i++) {
        const struct thread_changes *thread = &changes->threads[i];
        if (thread->taken + share < thread->list.count)
            horizon = MIN(horizon, thread->list.items[thread->taken + share].time);
        else if (!thread->position.is_at_end)
            horizon = MIN(horizon, thread->position.time);
    }
    return horizon;
}

static void make_batch(struct task *task) {
    struct state_changes *changes = (struct state_changes *)task;
    changes->is_next_made = read_parts(changes, &changes->error);
    if (!changes->is_next_made)
        return;
    uint64_t horizon = find_horizon(changes);
    uint64_t first = UINT64_MAX;
    uint64_t last = 0;
    changes->next.count = 0;
    for (size_t i = 0; i < changes->request.thread_count; i++) {
        struct thread_changes *thread = &changes->threads[i];
        for (; thread->taken < thread->list.count; thread->taken++) {
            struct state_change change = thread->list.items[thread->taken];
            if (change.time > horizon)
                break;
            array_push(&changes->next, change);
            first = MIN(first, change.time);
            last = MAX(last, change.time);
        }
    }
    if (changes->next.count)
        sort_batch(changes, first, last);
    changes->is_next_last = horizon == UINT64_MAX;
}

bool state_changes_next(struct state_changes *changes, struct error *error) {
    if (!changes->has_begun) {
        changes->has_begun = true;
        changes->task.run = make_batch;
        make_batch(&changes->task);
    }
    workers_wait(changes->ahead, &changes->task);
    if (!changes->is_next_made) {
        *error = changes->error;
        return false;
    }
    struct change_list used = changes->batch;
    changes->batch = changes->next;
    changes->next = used;
    changes->is_at_end = changes->is_next_last;
    if (!changes->is_at_end)
        workers_submit(changes->ahead, &changes->task);
    return true;
}

void state_changes_free(struct state_changes *changes) {
    workers_destroy(changes->ahead);
    workers_destroy(changes->workers);
    for (size_t i = 0; i < changes->request.thread_count; i++)
        array_free(&changes->threads[i].list);
    free(changes->threads);
    array_free(&changes->batch);
    array_free(&changes->next);
    array_free(&changes->spare);
    array_free(&changes->due);
}
