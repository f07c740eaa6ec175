/* What the environment asks for, read once when the library starts. */
#ifndef PROBE_SETTINGS_H
#define PROBE_SETTINGS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct probe_settings {
    char directory[PATH_MAX]; /* absolute */
    int rank;
    uint32_t exact_depth; /* recursion is folded in call paths longer than this */
    bool is_timed, may_use_counter;
    uint64_t
        run_start; /* microseconds since 1970; the same in all processes that this one starts */
};

extern struct probe_settings settings;

void settings_read(void);

/* Hands run_start on to the programs that this one will execute. */
void settings_export(void);

#endif
