/* What the environment asks for, read once when the library starts. */
#ifndef PROBE_SETTINGS_H
#define PROBE_SETTINGS_H

#include "launcher_rank.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct probe_settings {
    char directory[PATH_MAX]; /* absolute */
    struct launch launch;
    /* Recursion is folded in call paths longer than the first, and in all once the recursive paths
     * of a thread have as many frames together as the second. */
    uint32_t exact_depth;
    uint64_t exact_frames;
    bool is_timed, may_use_counter;
    /* Microseconds since 1970. It is the same in all processes that this one starts, and so also
     * names their family. */
    uint64_t run_start;
};

extern struct probe_settings settings;

void settings_read(void);

/* Hands run_start on to the programs that this one will execute. */
void settings_export(void);

/* Leaves *number alone unless the variable holds a whole number from 0 to `greatest`. */
bool environment_number(const char *variable, uint64_t greatest, uint64_t *number);

#endif
