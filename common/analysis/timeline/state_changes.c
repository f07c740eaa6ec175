#include "analysis/timeline/state_changes.h"

enum {
    USUAL_BATCH = 32768, /* changes; such a batch is sorted within the cache */
    LEAST_SHARE = 48,
    WINDOW_SHARES = 3,
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS,
};

/* A window on a thread's log. It has more than a share, unless it has all that is left. */
struct thread_changes {
    const struct trace_record *next, *end;
    const struct spooled_values *part, *last_part; /* the former is NULL after the latter */
    size_t read;                                   /* records of that part */
};

bool state_changes_init(struct state_changes *changes, struct state_log *log,
                        const struct run_thread *const *threads, size_t count, unsigned jobs,
                        struct error *error) {
    size_t share = MAX(USUAL_BATCH / MAX(count, 1), LEAST_SHARE);
    *changes = (struct state_changes){
        .log = log,
        .ahead = workers_create(MIN(jobs, 2)),
        .threads = allocate(count, sizeof *changes->threads),
        .thread_count = count,
        .share = share,
        .windows = reallocate(NULL, count * share * WINDOW_SHARES, sizeof *changes->windows)};
    if (!state_log_complete(log, threads, count, jobs, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct thread_log *logged = state_log_thread(log, threads[i]);
        changes->threads[i] = (struct thread_changes){
            changes->windows, changes->windows, logged->parts.items,
            .last_part = logged->parts.count ? &array_last(&logged->parts) : NULL};
    }
    return true;
}

static bool move_window(const struct state_changes *changes, size_t position, struct error *error) {
    struct thread_changes *thread = &changes->threads[position];
    size_t size = changes->share * WINDOW_SHARES;
    struct trace_record *window = changes->windows + position * size;
    size_t count = (size_t)(thread->end - thread->next);
    memmove(window, thread->next, count * sizeof *window);
    while (thread->part && count < size) {
        size_t added = MIN(thread->part->count - thread->read, size - count);
        if (!spool_read(&changes->log->spool,
                        thread->part->position + thread->read * sizeof *window, window + count,
                        added * sizeof *window, error))
            return false;
        count += added;
        thread->read += added;
        if (thread->read == thread->part->count) {
            thread->part = thread->part == thread->last_part ? NULL : thread->part + 1;
            thread->read = 0;
        }
    }
    thread->next = window;
    thread->end = window + count;
    return true;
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

/* The time up to which no thread has more than its share of a batch. UINT64_MAX if that is all. */
static bool find_horizon(const struct state_changes *changes, uint64_t *horizon,
                         struct error *error) {
    *horizon = UINT64_MAX;
    for (size_t i = 0; i < changes->thread_count; i++) {
        const struct thread_changes *thread = &changes->threads[i];
        if (thread->part && (size_t)(thread->end - thread->next) <= changes->share &&
            !move_window(changes, i, error))
            return false;
        if ((size_t)(thread->end - thread->next) > changes->share)
            *horizon = MIN(*horizon, thread->next[changes->share].time);
    }
    return true;
}

static void make_batch(struct task *task) {
    struct state_changes *changes = (struct state_changes *)task;
    uint64_t horizon;
    changes->is_next_made = find_horizon(changes, &horizon, &changes->error);
    if (!changes->is_next_made)
        return;
    uint64_t first = UINT64_MAX;
    uint64_t last = 0;
    changes->next.count = 0;
    for (uint32_t i = 0; i < changes->thread_count; i++) {
        struct thread_changes *thread = &changes->threads[i];
        const struct trace_record *record = thread->next;
        const struct trace_record *end = thread->end;
        if (record == end || record->time > horizon)
            continue;
        array_reserve(&changes->next, changes->next.count + (size_t)(end - record));
        struct state_change *change = changes->next.items + changes->next.count;
        first = MIN(first, record->time);
        for (; record < end && record->time <= horizon; record++)
            *change++ = (struct state_change){record->time, i, record->context};
        last = MAX(last, record[-1].time);
        changes->next.count += (size_t)(record - thread->next);
        thread->next = record;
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
    free(changes->windows);
    free(changes->threads);
    array_free(&changes->batch);
    array_free(&changes->next);
    array_free(&changes->spare);
}
