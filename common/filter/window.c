#include "filter/window.h"

#include "base/number.h"

#include <math.h>

struct window_profile {
    struct profile profile; /* without values and links */
    size_t link_count;
};

bool time_window_init(struct time_window *window, const char *text, struct error *error) {
    *window = (struct time_window){.to = INFINITY, .start = UINT64_MAX};
    size_t colon = strcspn(text, ":");
    char *from = copy_bytes(text, colon);
    bool is_sound = text[colon] && (!*from || parse_double(from, &window->from)) &&
                    (!text[colon + 1] || parse_double(text + colon + 1, &window->to)) &&
                    window->from >= 0 && window->from < window->to;
    free(from);
    return is_sound || fail(error, "'%s' is not FROM:TO in seconds, with FROM before TO", text);
}

bool time_window_hold(struct time_window *window, struct profile *profile, bool is_selected,
                      struct error *error) {
    if (!trace_read(&window->trace, profile, error))
        return false;
    if (window->trace.count)
        window->start = MIN(window->start, window->trace.records[0].time);
    window->untraced += is_selected && window->trace.count == 0;
    if (!is_selected || window->trace.count == 0)
        return true;
    size_t link_count = profile->trace_links.count;
    struct bytes links = {(const uint8_t *)profile->trace_links.items,
                          link_count * sizeof(struct trace_link)};
    if (!spool_append(&window->links, links, error))
        return false;
    array_free(&profile->values);
    array_free(&profile->trace_links);
    array_free(&profile->samplings);
    array_free(&profile->metrics);
    array_push(&window->held, (struct window_profile){*profile, link_count});
    *profile = (struct profile){0};
    return true;
}

static uint64_t nanoseconds(double seconds) {
    return seconds < 1e10 ? (uint64_t)(seconds * 1e9 + 0.5) : UINT64_MAX;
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
    uint64_t from = nanoseconds(window->from);
    uint64_t to = nanoseconds(window->to);
    const struct trace_record *records = window->trace.records;
    array_extend(&window->durations, cct_size(tree) + 1);
    uint64_t *durations = window->durations.items;
    for (size_t i = 0; i + 1 < window->trace.count; i++) {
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
    if (window->held.count == 0 && window->untraced)
        return fail(error, "--time needs traces, and no selected profile has one");
    bool done = metrics_add(metrics, &traced, &metric, error);
    uint64_t position = 0;
    window->trace.is_quiet = true; /* each was read, and warned of, when it was held */
    for (size_t i = 0; done && i < window->held.count; i++) {
        struct profile *profile = &window->held.items[i].profile;
        array_extend(&profile->trace_links, window->held.items[i].link_count);
        size_t size = profile->trace_links.count * sizeof(struct trace_link);
        done = spool_read(&window->links, position, profile->trace_links.items, size, error) &&
               trace_read(&window->trace, profile, error);
        position += size;
        if (done)
            add_durations(window, tree, metric, profile);
        done = done && visit(profile, argument, error);
        profile_free(profile);
    }
    return done;
}
