/* Makes a thread's trace from its samples and context switches. With switches, every moment of the
 * trace is also charged to wall time, so that the two agree. */
#include "format/perf/samples.h"

/* The time on the CPU between two samples is a gap if it is this much more than they stand for. */
static const double LEAST_GAP_RATIO = 1.5;

/* What a sample stands for at most: a clock counts nanoseconds, and no busy core is below 1 GHz. */
static const double MOST_TIME_PER_COUNT = 1;
static const double MOST_TIME_OF_OTHER_EVENT = 10e6;

/* The idle task is a different thread on each CPU, and perf gives -1 to all that have gone. */
static bool is_timed(const struct perf_thread *thread, uint64_t time) {
    return time && time <= INT64_MAX && thread->tid != UINT32_MAX && thread->tid != 0;
}

void perf_timing_note(struct perf_samples *samples, struct perf_thread *thread, uint64_t time) {
    struct perf_timing *timing = &thread->timing;
    if (!is_timed(thread, time))
        return;
    if (!timing->span.end)
        timing->span.start = timing->traced_until = time;
    timing->span.end = MAX(timing->span.end, time);
    samples->last_time = MAX(samples->last_time, time);
}

static uint32_t marker_below(struct perf_samples *samples, uint32_t context,
                             enum perf_marker marker) {
    return cct_child(&samples->decoded->tree, context, samples->markers[marker]);
}

/* Without switches, a gap in the samples of a clock is all that shows time off the CPU. */
static uint32_t context_of_gap(struct perf_samples *samples) {
    bool tells_time = samples->traced.kind >= PERF_EVENT_CYCLES;
    if (tells_time && !samples->has_switches)
        return CCT_ROOT;
    bool is_in_kernel = tells_time && samples->traced.is_user_only;
    return marker_below(samples, CCT_ROOT,
                        is_in_kernel ? PERF_MARKER_IN_KERNEL : PERF_MARKER_NOT_SAMPLED);
}

static void trace_until(struct perf_samples *samples, struct perf_thread *thread, uint64_t time,
                        uint32_t context) {
    struct perf_timing *timing = &thread->timing;
    if (time <= timing->traced_until)
        return;
    if (timing->traced_context != context + 1)
        trace_builder_add(&timing->trace, timing->traced_until, context);
    if (samples->has_switches)
        perf_thread_add_cost(thread, context, samples->wall_metric,
                             (double)(time - timing->traced_until));
    timing->traced_context = context + 1;
    timing->traced_until = time;
}

static bool is_off_cpu(const struct perf_timing *timing) {
    return timing->absences.count && !array_last(&timing->absences).end;
}

/* Since the trace's end, up to the last time noted. */
static uint64_t untraced_time_on_cpu(const struct perf_timing *timing) {
    uint64_t time = timing->span.end - timing->traced_until;
    for (size_t i = 0; i < timing->absences.count; i++)
        time -= timing->absences.items[i].end - timing->absences.items[i].start;
    return time;
}

/* Traces up to the last time noted. The first `gap` of the time on the CPU has no sample, and the
 * rest is the context's. */
static void catch_up(struct perf_samples *samples, struct perf_thread *thread, uint64_t gap,
                     uint32_t context) {
    struct perf_timing *timing = &thread->timing;
    uint32_t unsampled = gap ? context_of_gap(samples) : CCT_ROOT;
    for (size_t i = 0; i <= timing->absences.count; i++) {
        bool is_last = i == timing->absences.count;
        uint64_t end = is_last ? timing->span.end : timing->absences.items[i].start;
        uint64_t part = MIN(gap, end - timing->traced_until);
        gap -= part;
        thread->time_on_cpu += end - timing->traced_until - (samples->has_switches ? 0 : part);
        trace_until(samples, thread, timing->traced_until + part, unsampled);
        trace_until(samples, thread, end, context);
        if (!is_last)
            trace_until(samples, thread, timing->absences.items[i].end,
                        timing->absences.items[i].context);
    }
    timing->absences.count = 0;
}

void perf_timing_switch_in(struct perf_samples *samples, struct perf_thread *thread,
                           uint64_t time) {
    struct perf_timing *timing = &thread->timing;
    perf_timing_note(samples, thread, time);
    if (is_off_cpu(timing))
        array_last(&timing->absences).end = timing->span.end;
}

void perf_timing_switch_out(struct perf_samples *samples, struct perf_thread *thread, uint64_t time,
                            bool is_preempted) {
    struct perf_timing *timing = &thread->timing;
    if (!is_timed(thread, time))
        return;
    perf_timing_switch_in(samples, thread, time); /* if that record was lost */
    uint32_t context = marker_below(samples, timing->switch_context,
                                    is_preempted ? PERF_MARKER_PREEMPTED : PERF_MARKER_BLOCKED);
    array_push(&timing->absences, (struct perf_absence){timing->span.end, 0, context});
    timing->switch_context = CCT_ROOT;
}

void perf_timing_add_sample(struct perf_samples *samples, struct perf_thread *thread,
                            struct perf_count count) {
    struct perf_timing *timing = &thread->timing;
    enum perf_event_kind kind = count.metric->kind;
    if (!is_timed(thread, count.time))
        return;
    if (kind == PERF_EVENT_SWITCH)
        timing->switch_context = count.context;
    if (kind == PERF_EVENT_SWITCH || count.metric->id != samples->traced.id) {
        perf_timing_note(samples, thread, count.time);
        return;
    }
    double period = (double)count.period;
    double most =
        kind == PERF_EVENT_OTHER ? MOST_TIME_OF_OTHER_EVENT : period * MOST_TIME_PER_COUNT;
    double usual = kind == PERF_EVENT_CLOCK ? most : MIN(most, period * timing->time_per_count);
    if (!timing->span.end && usual < (double)count.time)
        perf_timing_note(samples, thread, count.time - (uint64_t)usual);
    perf_timing_switch_in(samples, thread, count.time);
    uint64_t on_cpu = untraced_time_on_cpu(timing);
    bool has_gap = (double)on_cpu > LEAST_GAP_RATIO * most;
    if (!has_gap && period > 0)
        timing->time_per_count = (double)on_cpu / period;
    uint64_t gap = has_gap ? on_cpu - (uint64_t)(usual > 0 ? usual : most) : 0;
    catch_up(samples, thread, gap, count.context);
}

/* A thread that is off the CPU at the end stays so until the recording ends. */
void perf_timing_finish(struct perf_samples *samples, struct perf_thread *thread) {
    struct perf_timing *timing = &thread->timing;
    if (is_off_cpu(timing))
        perf_timing_switch_in(samples, thread, samples->last_time);
    thread->profile.span = timing->span;
    if (!timing->traced_context && !samples->has_switches)
        return;
    catch_up(samples, thread, untraced_time_on_cpu(timing), CCT_ROOT);
    if (!timing->traced_context)
        return;
    trace_builder_add(&timing->trace, timing->traced_until, CCT_ROOT);
    trace_builder_finish(&timing->trace, &thread->profile);
}
