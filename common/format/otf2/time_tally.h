/* Adds up how a location spent any stretch of time, by context, with its waits set apart. However
 * long the stretch is, that costs no more than a few steps for each of its call paths. */
#ifndef FORMAT_OTF2_TIME_TALLY_H
#define FORMAT_OTF2_TIME_TALLY_H

#include "format/otf2/event_trace.h"

enum {
    TALLY_COLUMNS = 2 /* for the caller; the tally has one more for itself */
};

struct tallied_context {
    int64_t nanoseconds[TALLY_COLUMNS + 1];
    bool is_listed;
};

struct tallied_location {
    /* Only the waits before this one are set apart. The caller may lower it. */
    uint32_t wait_end;
    /* Made when a long stretch first needs them: for every `stride` records, a row with the time so
     * far in each call path, and in waits. */
    int64_t *running_sums;
};

/* It owns its parts, and borrows the trace. */
struct time_tally {
    const struct event_trace *trace;
    struct tallied_location *locations;
    struct tallied_context *contexts; /* and one more, for the waits */
    uint32_t waiting;                 /* that one */
    ARRAY(uint32_t) listed;           /* the contexts that may have any time */
};

struct tallied_stretch {
    uint32_t location;
    struct time_span span;
    uint32_t hint; /* a record near its end */
    unsigned column;
    int sign; /* 1 to add, -1 to subtract */
};

void time_tally_init(struct time_tally *tally, const struct event_trace *trace);
void time_tally_free(struct time_tally *tally);

/* Time outside the location's trace goes to the root. The stretch's hint is made exact. */
void time_tally_add(struct time_tally *tally, struct tallied_stretch *stretch);
void time_tally_clear(struct time_tally *tally);

/* The end of those waits that are set apart and start before this time. */
uint32_t time_tally_waits_before(const struct time_tally *tally, uint32_t location, uint64_t time);

#endif
