#include "format/interval_order.h"

#include "base/text.h"

#define NO_INTERVAL UINT32_MAX

static int compare_intervals(const void *left, const void *right) {
    const struct host_interval *a = left;
    const struct host_interval *b = right;
    if (a->span.start != b->span.start)
        return COMPARE(a->span.start, b->span.start);
    if (a->span.end != b->span.end)
        return COMPARE(b->span.end, a->span.end);
    return a->kind != b->kind ? COMPARE(a->kind, b->kind) : COMPARE(a->order, b->order);
}

/* Finds what a thread is in at any time. It borrows the sorted intervals. */
struct interval_index {
    const struct host_intervals *list;
    uint32_t *outer; /* by position: the innermost function or call before it that is still open */
};

static uint32_t still_open(const struct interval_index *index, uint32_t at, uint64_t time) {
    while (at != NO_INTERVAL && index->list->items[at].span.end <= time)
        at = index->outer[at];
    return at;
}

static uint32_t skip_range(const struct interval_index *index, uint32_t at) {
    return index->list->items[at].kind == HOST_RANGE ? index->outer[at] : at;
}

static struct interval_index index_intervals(const struct host_intervals *list) {
    struct interval_index index = {list, allocate(list->count, sizeof *index.outer)};
    for (uint32_t i = 0; i < list->count; i++)
        index.outer[i] =
            i ? still_open(&index, skip_range(&index, i - 1), list->items[i].span.start)
              : NO_INTERVAL;
    return index;
}

static uint32_t count_started_before(const struct host_intervals *list, uint64_t time) {
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (list->items[middle].span.start < time)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint32_t)low;
}

/* The innermost function or call that starts before a time and ends after it. */
static uint32_t find_open(const struct interval_index *index, uint64_t time) {
    uint32_t count = count_started_before(index->list, time);
    return count ? still_open(index, skip_range(index, count - 1), time) : NO_INTERVAL;
}

/* Python's `with record_function(..)` opens a range in __enter__ and closes it in __exit__. A range
 * that merely outlasts its function by a rounding error is left to be cut. */
static struct time_span fit_range(const struct interval_index *index, struct time_span range) {
    const struct host_interval *items = index->list->items;
    struct time_span fitted = range;
    uint64_t cut_end = range.end;
    for (uint32_t at = find_open(index, range.start);
         at != NO_INTERVAL && items[at].span.end < range.end; at = index->outer[at]) {
        fitted.start = MAX(fitted.start, items[at].span.end);
        cut_end = MIN(cut_end, items[at].span.end);
    }
    for (uint32_t at = find_open(index, range.end);
         at != NO_INTERVAL && items[at].span.start > range.start; at = index->outer[at]) {
        if (items[at].span.end - range.end > (range.end - items[at].span.start) / 16)
            fitted.end = MIN(fitted.end, items[at].span.start);
    }
    bool keeps_more = fitted.end > fitted.start &&
                      (cut_end == range.end || fitted.end - fitted.start > cut_end - range.start);
    return keeps_more ? fitted : range;
}

static void fit_ranges(struct host_intervals *list) {
    struct interval_index index = index_intervals(list);
    struct host_intervals fitted = {0};
    for (uint32_t i = 0; i < list->count; i++) {
        struct time_span span = list->items[i].span;
        struct time_span fit = list->items[i].kind == HOST_RANGE ? fit_range(&index, span) : span;
        if (fit.start != span.start || fit.end != span.end)
            array_push(&fitted, (struct host_interval){fit, .order = i});
    }
    for (size_t i = 0; i < fitted.count; i++)
        list->items[fitted.items[i].order].span = fitted.items[i].span;
    if (fitted.count)
        array_sort(list, compare_intervals);
    array_free(&fitted);
    free(index.outer);
}

/* A sample lasts until the next interval starts, and at most for the period of sampling. A thread
 * that sleeps is not sampled, so that period is taken from the shortest quarter of the gaps. */
static void give_samples_lengths(struct host_intervals *list) {
    ARRAY(uint64_t) gaps = {0};
    const struct host_interval *last = NULL;
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].kind != HOST_SAMPLE)
            continue;
        if (last)
            array_push(&gaps, list->items[i].span.start - last->span.start);
        last = &list->items[i];
    }
    const size_t least_gaps = 4;
    array_sort(&gaps, compare_u64);
    uint64_t period = gaps.count >= least_gaps ? gaps.items[gaps.count / 4] : 0;
    for (size_t i = 0; period && i + 1 < list->count; i++) {
        struct time_span *span = &list->items[i].span;
        uint64_t gap = list->items[i + 1].span.start - span->start;
        if (list->items[i].kind == HOST_SAMPLE)
            span->end = span->start + (gap / 2 <= period ? gap : period);
    }
    array_free(&gaps);
}

static bool runs_backward_pass(const struct interval_log *log, const struct logged_thread *thread) {
    const struct scopes *scopes = &log->decoded->scopes;
    for (size_t i = 0;
         thread->id != log->processes.items[thread->process].id && i < thread->intervals.count;
         i++) {
        const struct scope *scope = scopes_get(scopes, thread->intervals.items[i].scope);
        if (text_starts_with(names_get(&scopes->names, scope->name), "autograd::engine::"))
            return true;
    }
    return false;
}

/* Whether no function or call starts or ends within the span. */
static bool stands_still(const struct interval_index *index, struct time_span span) {
    uint32_t open = find_open(index, span.start);
    return count_started_before(index->list, span.start) ==
               count_started_before(index->list, span.end) &&
           (open == NO_INTERVAL || index->list->items[open].span.end >= span.end);
}

/* Moves each outermost interval, with those in it, during which the caller stands still. */
static void move_to_caller(struct host_intervals *from, struct logged_thread *caller) {
    struct interval_index index = index_intervals(&caller->intervals);
    struct host_intervals moved = {0};
    size_t kept = 0;
    uint64_t end = 0;
    bool moves = false;
    for (size_t i = 0; i < from->count; i++) {
        struct host_interval interval = from->items[i];
        if (interval.span.start >= end) {
            end = interval.span.end;
            moves = stands_still(&index, interval.span);
        }
        if (moves)
            array_push(&moved, interval);
        else
            from->items[kept++] = interval;
    }
    from->count = kept;
    for (size_t i = 0; i < moved.count; i++)
        logged_thread_add(caller, moved.items[i]);
    array_sort(&caller->intervals, compare_intervals);
    array_free(&moved);
    free(index.outer);
}

/* backward() blocks while a thread of autograd's does its work. With several GPUs in a process
 * there are several such threads, which run at once and so stay apart. */
static void join_backward_pass(struct interval_log *log, const struct logged_process *process) {
    struct logged_thread *backward = NULL;
    struct logged_thread *caller = NULL;
    size_t most_launches = 0;
    for (size_t i = 0; i < process->threads.entries.count; i++) {
        struct logged_thread *thread =
            &log->threads.items[process->threads.entries.items[i].id - 1];
        size_t launches = logged_thread_calls(thread);
        if (runs_backward_pass(log, thread)) {
            if (backward)
                return;
            backward = thread;
        } else if (launches > most_launches) {
            most_launches = launches;
            caller = thread;
        }
    }
    if (backward && caller)
        move_to_caller(&backward->intervals, caller);
}

void interval_log_order(struct interval_log *log) {
    for (size_t i = 0; i < log->threads.count; i++) {
        array_sort(&log->threads.items[i].intervals, compare_intervals);
        fit_ranges(&log->threads.items[i].intervals);
        give_samples_lengths(&log->threads.items[i].intervals);
    }
    for (size_t i = 0; i < log->processes.count; i++)
        join_backward_pass(log, &log->processes.items[i]);
}
