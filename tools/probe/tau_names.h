/* The names of the files in the output directory. */
#ifndef PROBE_TAU_NAMES_H
#define PROBE_TAU_NAMES_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    TAU_PATH_SIZE = PATH_MAX + 64
};

/* The part of a profile's name that the threads of a process share. */
struct tau_place {
    int node;
    int64_t context;
};

void tau_profile_path(struct tau_place place, uint32_t thread, char path[static TAU_PATH_SIZE]);
void tau_event_table_path(char path[static TAU_PATH_SIZE]);

/* A hidden file holds a place from its first thread's end until thread 0's profile is there. */
void tau_marker_path(struct tau_place place, char path[static TAU_PATH_SIZE]);

/* False unless the name is exactly that of a profile or a marker. */
bool tau_parse_name(const char *name, struct tau_place *place);

#endif
