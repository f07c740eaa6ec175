/* Values for a window of time, taken from the traces. The window counts from the earliest record of
 * all profiles, so these are held back until the last has been seen. */
#ifndef FILTER_WINDOW_H
#define FILTER_WINDOW_H

#include "format/trace_cursor.h"
#include "overlay/held_profiles.h"
#include "stream/reader.h"

struct time_window {
    double from, to; /* seconds; `to` may be infinite */
    uint64_t start;  /* nanoseconds since 1970 */
    size_t untraced; /* selected profiles that have no trace records */
    struct held_profiles held;
    struct trace_reader reader;
    ARRAY(uint64_t) durations; /* by context; all zero between profiles */
    ARRAY(uint32_t) touched;
};

/* FROM:TO, where either may be left out. */
bool parse_time_window(const char *text, double *start, double *end, struct error *error);
bool time_window_init(struct time_window *window, const char *text, struct error *error);

/* Every profile of the input goes through here. A selected one is taken over, and left empty. */
bool time_window_hold(struct time_window *window, struct profile *profile, bool is_selected,
                      struct error *error);

/* Visits the held profiles with values of one new metric, which it adds to `metrics`. */
bool time_window_release(struct time_window *window, struct cct *tree, struct metrics *metrics,
                         profile_visitor *visit, void *argument, struct error *error);

#endif
