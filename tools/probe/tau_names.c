#include "tau_names.h"

#include "settings.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PROFILE "profile"
#define MARKER ".hpcprobe"

void tau_profile_path(struct tau_place place, uint32_t thread, char path[static TAU_PATH_SIZE]) {
    snprintf(path, TAU_PATH_SIZE, "%s/" PROFILE ".%d.%" PRId64 ".%" PRIu32, settings.directory,
             place.node, place.context, thread);
}

void tau_event_table_path(char path[static TAU_PATH_SIZE]) {
    snprintf(path, TAU_PATH_SIZE, "%s/" PROFILE ".ctab", settings.directory);
}

void tau_marker_path(struct tau_place place, char path[static TAU_PATH_SIZE]) {
    snprintf(path, TAU_PATH_SIZE, "%s/" MARKER ".%d.%" PRId64, settings.directory, place.node,
             place.context);
}

/* The prefix, and then `count` times a dot and a number. */
static bool parse_numbers(const char *name, const char *prefix, int64_t *numbers, size_t count) {
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return false;
    name += strlen(prefix);
    for (size_t i = 0; i < count; i++) {
        if (name[0] != '.' || name[1] < '0' || name[1] > '9')
            return false;
        char *end;
        numbers[i] = strtoll(name + 1, &end, 10);
        name = end;
    }
    return *name == '\0';
}

bool tau_parse_name(const char *name, struct tau_place *place) {
    int64_t numbers[3];
    if (!parse_numbers(name, PROFILE, numbers, 3) && !parse_numbers(name, MARKER, numbers, 2))
        return false;
    *place = (struct tau_place){(int)numbers[0], numbers[1]};
    return numbers[0] <= INT_MAX;
}
