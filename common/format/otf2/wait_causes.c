/* Waits are taken from the last to the first. Where the late rank had itself been waiting, its
 * share is passed to those earlier waits, which raises what their own causes are charged. */
#include "format/otf2/wait_causes.h"

#include "format/otf2/time_tally.h"
#include "format/otf2/wait_states.h"

/* How the late rank spent the wait; and how it spent the time from the two ranks' last meeting
 * until then, less how the waiting rank did. */
enum {
    DURING,
    BEFORE
};

struct queued_location {
    uint64_t end; /* of its last wait that is still to be blamed */
    uint32_t location;
};

struct wait_blamer {
    struct event_trace *trace;
    struct time_tally tally;
    ARRAY(struct queued_location) heap;
    /* What later waits have passed on, for each nanosecond of a wait. `steps`, by wait, has the
     * change from the location's next wait, and `factors`, by location, the sum so far. */
    double *steps, *factors;
};

static void raise_factors(struct wait_blamer *blamer, const struct trace_location *location,
                          struct position_range waits, double factor) {
    if (waits.first >= waits.end)
        return;
    blamer->steps[waits.end - 1] += factor;
    if (waits.first > location->waits.first)
        blamer->steps[waits.first - 1] -= factor;
}

/* The nanoseconds of a wait that lie outside a span which it overlaps. */
static double time_outside(const struct trace_location *location, const struct wait_state *wait,
                           struct time_span span) {
    uint64_t start = wait_start(location, wait);
    return (double)(MAX(start, span.start) - start + wait->end - MIN(wait->end, span.end));
}

/* Charges each nanosecond that the location waited within the span with `factor`. */
static void pass_on(struct wait_blamer *blamer, uint32_t position, struct time_span span,
                    double factor) {
    const struct trace_location *location = &blamer->trace->locations.items[position];
    const struct wait_state *waits = blamer->trace->waits.items;
    struct position_range range = {time_tally_waits_before(&blamer->tally, position, span.start),
                                   time_tally_waits_before(&blamer->tally, position, span.end)};
    if (range.first > location->waits.first && waits[range.first - 1].end > span.start)
        range.first--;
    raise_factors(blamer, location, range, factor);
    for (uint32_t at = range.first; at < range.end; at = MAX(at + 1, range.end - 1)) {
        double length = (double)(waits[at].end - wait_start(location, &waits[at]));
        raise_factors(blamer, location, (struct position_range){at, at + 1},
                      -factor * time_outside(location, &waits[at], span) / length);
    }
}

/* How much longer the late rank was in a context than the waiting one. */
static inline int64_t excess_of(const struct tallied_context *tallied) {
    return MAX(tallied->nanoseconds[DURING] + tallied->nanoseconds[BEFORE], 0);
}

/* And how much of that lay within the wait. */
static inline int64_t overlap_of(const struct tallied_context *tallied) {
    return MAX(MIN(tallied->nanoseconds[DURING], excess_of(tallied)), 0);
}

/* A wait goes to what the late rank did meanwhile, except for work that the waiting rank had done
 * too: that part goes to the earlier excess which held the work up. */
static void blame_wait(struct wait_blamer *blamer, uint32_t position, const struct wait_state *wait,
                       double weight) {
    struct event_trace *trace = blamer->trace;
    struct time_tally *tally = &blamer->tally;
    const struct trace_location *waiter = &trace->locations.items[position];
    struct time_span during = {wait_start(waiter, wait), wait->end};
    struct time_span before = {MIN(location_records(waiter)[wait->since].time, during.start),
                               during.start};
    time_tally_add(tally,
                   &(struct tallied_stretch){wait->cause, during, wait->cause_record, DURING, 1});
    time_tally_add(tally,
                   &(struct tallied_stretch){wait->cause, before, wait->cause_record, BEFORE, 1});
    struct tallied_context waited = tally->contexts[tally->waiting];
    time_tally_add(tally, &(struct tallied_stretch){position, before, wait->record, BEFORE, -1});

    int64_t overlap = 0;
    int64_t excess = 0;
    for (size_t i = 0; i < tally->listed.count; i++) {
        overlap += overlap_of(&tally->contexts[tally->listed.items[i]]);
        excess += excess_of(&tally->contexts[tally->listed.items[i]]);
    }
    double rest = (double)((int64_t)(during.end - during.start) - overlap);
    double rest_share = excess > overlap ? rest / (double)(excess - overlap) : 0;
    for (size_t i = 0; i < tally->listed.count; i++) {
        uint32_t context = tally->listed.items[i];
        const struct tallied_context *tallied = &tally->contexts[context];
        double own = (double)overlap_of(tallied);
        double cost = weight * (own + rest_share * ((double)excess_of(tallied) - own));
        if (cost <= 0)
            continue;
        if (context == tally->waiting)
            pass_on(blamer, wait->cause, (struct time_span){before.start, during.end},
                    cost / (double)MAX(waited.nanoseconds[DURING] + waited.nanoseconds[BEFORE], 1));
        else
            interval_add_cost(&trace->locations.items[wait->cause].thread, context,
                              trace->blame_metrics[wait->kind], cost / 1e9);
    }
    time_tally_clear(tally);
}

static void sift_down(struct wait_blamer *blamer, size_t at) {
    struct queued_location *heap = blamer->heap.items;
    size_t count = blamer->heap.count;
    struct queued_location moved = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].end > heap[child].end;
        if (heap[child].end <= moved.end)
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

static void blame_last_wait(struct wait_blamer *blamer) {
    const struct event_trace *trace = blamer->trace;
    uint32_t position = blamer->heap.items[0].location;
    uint32_t wait = --blamer->tally.locations[position].wait_end;
    blamer->factors[position] += blamer->steps[wait];
    blame_wait(blamer, position, &trace->waits.items[wait], 1 + blamer->factors[position]);
    if (wait > trace->locations.items[position].waits.first)
        blamer->heap.items[0].end = trace->waits.items[wait - 1].end;
    else
        blamer->heap.items[0] = blamer->heap.items[--blamer->heap.count];
    sift_down(blamer, 0);
}

void waits_blame(struct event_trace *trace) {
    struct wait_blamer blamer = {trace, .steps = allocate(trace->waits.count, sizeof(double)),
                                 .factors = allocate(trace->locations.count, sizeof(double))};
    time_tally_init(&blamer.tally, trace);
    for (uint32_t i = 0; i < trace->locations.count; i++) {
        struct position_range waits = trace->locations.items[i].waits;
        if (waits.first < waits.end)
            array_push(&blamer.heap,
                       (struct queued_location){trace->waits.items[waits.end - 1].end, i});
    }
    for (size_t at = blamer.heap.count / 2; at-- > 0;)
        sift_down(&blamer, at);
    while (blamer.heap.count)
        blame_last_wait(&blamer);
    time_tally_free(&blamer.tally);
    array_free(&blamer.heap);
    free(blamer.steps);
    free(blamer.factors);
}

static void charge_tally(struct time_tally *tally, struct value_sums *costs, uint32_t metric) {
    for (size_t i = 0; i < tally->listed.count; i++) {
        uint32_t context = tally->listed.items[i];
        int64_t time = tally->contexts[context].nanoseconds[DURING];
        if (time > 0 && context != tally->waiting)
            value_sums_add(costs, &(struct value){context, metric, {(double)time / 1e9}});
    }
    time_tally_clear(tally);
}

void waits_follow_critical_path(const struct event_trace *trace, struct value_sums *costs) {
    uint32_t position = find_last_rank(trace);
    if (position == NO_POSITION)
        return;
    struct time_tally tally;
    time_tally_init(&tally, trace);
    uint64_t time = location_finish(&trace->locations.items[position]);
    uint32_t hint = trace->locations.items[position].finished;
    for (;;) {
        const struct trace_location *location = &trace->locations.items[position];
        uint32_t next = time_tally_waits_before(&tally, position, time);
        const struct wait_state *wait =
            next > location->waits.first ? &trace->waits.items[next - 1] : NULL;
        uint64_t start = wait ? wait->end : location_records(location)[location->started].time;
        tally.locations[position].wait_end = wait ? next - 1 : next;
        time_tally_add(&tally, &(struct tallied_stretch){position, {start, time}, hint, DURING, 1});
        charge_tally(&tally, &costs[position], trace->critical_path_metric);
        time = MIN(time, start);
        /* Before a thread's first event, the path is on its rank's main thread. */
        if (!wait && location->number == 0)
            break;
        position = wait ? wait->cause : position - location->number;
        hint = wait ? wait->cause_record : 0;
        if (location_record_count(&trace->locations.items[position]) == 0)
            break;
    }
    time_tally_free(&tally);
}
