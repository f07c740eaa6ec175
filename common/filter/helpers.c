#include "filter/helpers.h"

#include "cct/placeholder.h"
#include "format/trace_cursor.h"

static const double HELPER_SHARE = 0.95;

uint32_t profile_first_timer(const struct profile *profile, const struct metrics *metrics) {
    uint32_t first = UINT32_MAX;
    for (size_t i = 0; i < profile->metrics.count; i++) {
        if (metric_is_thread_time(metrics_get(metrics, profile->metrics.items[i])))
            first = MIN(first, profile->metrics.items[i]);
    }
    return first;
}

static bool profile_is_only_trace(const struct profile *profile) {
    return profile->metrics.count == 0 && trace_exists(&profile->trace);
}

/* A process that a thread forked keeps that thread's number, so the number alone does not tell. */
static bool starts_in_main(const struct profile *profile, const struct cct *tree) {
    uint32_t context = profile->values.items[0].context;
    while (cct_parent(tree, context) != CCT_ROOT)
        context = cct_parent(tree, context);
    const struct scope *scope = cct_scope(tree, context);
    return scope->kind == SCOPE_ENTRY && scope->address == ENTRY_MAIN_THREAD;
}

/* A database of sums has only the traces of its threads. One that cannot be read is reported by
 * whoever needs it. */
static bool trace_only_waits(const struct profile *profile, const struct cct *tree,
                             const struct activities *activities) {
    const size_t part_records = 1024;
    struct trace_cursor cursor = trace_cursor_of(profile);
    struct trace_reader reader = {0};
    struct error ignored;
    double samples = 0;
    double waits = 0;
    cursor.is_quiet = true;
    while (!cursor.is_at_end && waits >= samples / 2 &&
           trace_next(&reader, &cursor, part_records, &ignored)) {
        for (size_t i = 0; i < reader.part.count; i++) {
            uint32_t context = reader.part.records[i].context;
            if (context == TRACE_UNKNOWN || cct_frame(tree, context) == CCT_ROOT ||
                scope_is_idle(cct_scope(tree, cct_frame(tree, context))))
                continue;
            samples++;
            waits += activities->of_context.items[context].waits_for_events;
        }
    }
    trace_reader_free(&reader);
    return cursor.is_at_end && waits >= HELPER_SHARE * samples;
}

bool profile_is_helper(const struct profile *profile, const struct cct *tree,
                       const struct activities *activities, const struct metrics *metrics) {
    uint32_t timer = profile_first_timer(profile, metrics);
    enum thread_role role = profile_role(profile);
    if (profile->role == THREAD_LAUNCHER)
        return true;
    bool is_main = profile->thread == 0 || profile->thread == profile->pid;
    bool may_be = role == THREAD_WORKER || (role == THREAD_LAUNCHER && !is_main);
    if (may_be && !profile->is_sum && profile_is_only_trace(profile))
        return trace_only_waits(profile, tree, activities);
    if (!may_be || profile->is_sum || timer == UINT32_MAX)
        return role == THREAD_HELPER;
    double total = 0;
    double waiting = 0;
    bool only_waits = true;
    for (size_t i = 0; i < profile->values.count; i++) {
        const struct value *value = &profile->values.items[i];
        bool waits = activities->of_context.items[value->context].waits_for_events;
        only_waits &= waits;
        if (value->metric == timer) {
            total += value->cost;
            waiting += waits ? value->cost : 0;
        }
    }
    if (profile->values.count == 0)
        return true;
    bool mostly_waits = total > 0 && waiting >= HELPER_SHARE * total;
    return (only_waits || mostly_waits) && !starts_in_main(profile, tree);
}

void sum_remove_helpers(struct profile *sum, const struct activities *activities) {
    size_t kept = 0;
    for (size_t i = 0; i < sum->values.count; i++) {
        if (!value_is_of_helper(&sum->values.items[i], activities))
            sum->values.items[kept++] = sum->values.items[i];
    }
    sum->values.count = kept;
}
