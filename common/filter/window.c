#include "filter/window.h"

#include "base/number.h"

#include <math.h>

bool parse_time_window(const char *text, double *start, double *end, struct error *error) {
    *start = 0;
    *end = INFINITY;
    size_t colon = strcspn(text, ":");
    char *from = copy_bytes(text, colon);
    bool is_sound = text[colon] && (!*from || parse_double(from, start)) &&
                    (!text[colon + 1] || parse_double(text + colon + 1, end)) && *start >= 0 &&
                    *start < *end;
    free(from);
    return is_sound || fail(error, "'%s' is not FROM:TO in seconds, with FROM before TO", text);
}

bool time_window_init(struct time_window *window, const char *text, struct error *error) {
    *window = (struct time_window){.start = UINT64_MAX};
    return parse_time_window(text, &window->from, &window->to, error);
}

bool time_window_hold(struct time_window *window, struct profile *profile, bool is_selected,
                      struct error *error) {
    struct trace_cursor cursor = trace_cursor_of(profile);
    if (!trace_next(&window->reader, &cursor, 0, error))
        return false;
    if (window->reader.part.count)
        window->start = MIN(window->start, window->reader.part.records[0].time);
    window->untraced += is_selected && window->reader.part.count == 0;
    if (!is_selected || window->reader.part.count == 0)
        return true;
    profile->values.count = 0;
    array_free(&profile->spreads);
    array_free(&profile->samplings);
    array_free(&profile->messages);
    array_free(&profile->metrics);
    return held_profiles_add(&window->held, profile, 0, error);
}

/* Traces name the entry of a function, not the line that ran, so the function is charged. */
static uint32_t charged_context(struct cct *tree, uint32_t context) {
    if (context != TRACE_UNKNOWN)
        return cct_frame(tree, context);
    return cct_child(
        tree, CCT_ROOT,
        scopes_add_named(tree->scopes, SCOPE_PLACEHOLDER, bytes_of_string(TRACE_UNKNOWN_NAME)));
}

/* A record lasts until the next, so the last one has no duration. */
static void add_durations(struct time_window *window, struct cct *tree, uint32_t metric,
                          struct profile *profile) {
    uint64_t from = nanoseconds_of(window->from);
    uint64_t to = nanoseconds_of(window->to);
    const struct trace_record *records = window->reader.part.records;
    array_extend(&window->durations, cct_size(tree) + 1);
    uint64_t *durations = window->durations.items;
    for (size_t i = 0; i + 1 < window->reader.part.count; i++) {
        uint64_t begin = MAX(records[i].time - window->start, from);
        uint64_t end = MIN(records[i + 1].time - window->start, to);
        if (begin >= end)
            continue;
        uint32_t context = charged_context(tree, records[i].context);
        if (durations[context] == 0)
            array_push(&window->touched, context);
        durations[context] += end - begin;
    }
    for (size_t i = 0; i < window->touched.count; i++) {
        uint32_t context = window->touched.items[i];
        profile_add_cost(profile, context, metric, (double)durations[context] / 1e9);
        durations[context] = 0;
    }
    window->touched.count = 0;
    array_push(&profile->metrics, metric);
    uint64_t first = records[0].time - window->start;
    uint64_t last = records[window->reader.part.count - 1].time - window->start;
    uint64_t begin = MIN(MAX(first, from), to);
    profile->span =
        (struct time_span){window->start + begin, window->start + MAX(MIN(last, to), begin)};
}

bool time_window_release(struct time_window *window, struct cct *tree, struct metrics *metrics,
                         profile_visitor *visit, void *argument, struct error *error) {
    const struct metric traced = {.name = "TRACED TIME (sec)",
                                  .description = "Wall-clock time in a window of the traces",
                                  .period = 1,
                                  .visibility = METRIC_SHOWN,
                                  .shows_percent = true,
                                  .moves_to_function = true};
    uint32_t metric;
    if (window->held.list.count == 0 && window->untraced)
        return fail(error, "--time needs traces, and no selected profile has one");
    struct profile profile = {0};
    bool done = metrics_add(metrics, &traced, &metric, error);
    for (size_t i = 0; done && i < window->held.list.count; i++) {
        done = held_profiles_take(&window->held, i, &profile, error);
        struct trace_cursor cursor = trace_cursor_of(&profile);
        cursor.is_quiet = true; /* it was read, and warned of, when it was held */
        done = done && trace_next(&window->reader, &cursor, 0, error);
        if (done)
            add_durations(window, tree, metric, &profile);
        done = done && visit(&profile, argument, error);
    }
    profile_free(&profile);
    return done;
}
