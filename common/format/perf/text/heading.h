/* The line with which `perf script` starts a sample; private to its codec.
 *
 *     [COMMAND] [[PID/]TID] [[CPU]] [MODE] [DATE TIME-OF-DAY] [TIME:] [PERIOD] [EVENT:] REST
 *
 * A thread may have any name, such as "shard 3 io:", so one line cannot tell which fields there
 * are. A layout says that for a whole file. */
#ifndef FORMAT_PERF_TEXT_HEADING_H
#define FORMAT_PERF_TEXT_HEADING_H

#include "base/lines.h"

/* A layout is a set of these. Of two that fit, the greater number explains more of a line. */
enum perf_field {
    PERF_FIELD_PERIOD = 1 << 0,
    PERF_FIELD_TASK = 1 << 1,
    PERF_FIELD_EVENT = 1 << 2,
    PERF_FIELD_TIME = 1 << 3,
};

/* Those with a time or an event, without which nothing shows where the command ends. */
enum {
    PERF_POOREST_LAYOUT = PERF_FIELD_EVENT,
    PERF_RICHEST_LAYOUT = 2 * PERF_FIELD_TIME - 1,
};

/* It points into the line. */
struct perf_heading {
    struct bytes command, event, rest;
    uint32_t pid, tid;
    uint64_t period;
    uint64_t time; /* in nanoseconds; 0 if it is not given */
    bool has_pid, has_period;
    bool has_fine_time; /* to the microsecond or better, as perf prints it */
};

/* `line` is untrimmed, since the width of a column helps to tell a period from a task. */
bool perf_parse_heading(struct bytes line, unsigned layout, struct perf_heading *heading);

/* The richest layout that the line fits, or 0. */
unsigned perf_layout_of_line(struct bytes line);

/* The layout that most lines fit, or 0. */
unsigned perf_layout_of_file(struct bytes contents);

#endif
