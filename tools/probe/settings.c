#include "settings.h"

#include "base/old_glibc.h"
#include "clock.h"
#include "whole_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    DEFAULT_EXACT_DEPTH = 64,
    DEFAULT_EXACT_FRAMES = 4096
};

static const char run_variable[] = "HPCPROBE_RUN";

struct probe_settings settings;

bool environment_number(const char *variable, uint64_t greatest, uint64_t *number) {
    const char *text = secure_getenv(variable);
    if (!text || !*text || text[strspn(text, "0123456789")] || strtoull(text, NULL, 10) > greatest)
        return false;
    *number = strtoull(text, NULL, 10);
    return true;
}

void settings_read(void) {
    const char *directory = secure_getenv("HPCPROBE_DIR");
    file_make_absolute(directory && *directory ? directory : ".", settings.directory);
    settings.launch = launcher_describe();

    uint64_t depth = DEFAULT_EXACT_DEPTH;
    bool has_depth = environment_number("HPCPROBE_DEPTH", UINT32_MAX, &depth);
    settings.exact_frames = has_depth ? UINT64_MAX : DEFAULT_EXACT_FRAMES;
    settings.exact_depth = (uint32_t)depth;

    const char *clock = secure_getenv("HPCPROBE_CLOCK");
    settings.is_timed = !clock || strcasecmp(clock, "none") != 0;
    settings.may_use_counter = !clock || strcasecmp(clock, "monotonic") != 0;

    settings.run_start = clock_nanoseconds(CLOCK_REALTIME) / 1000;
    bool is_inherited = environment_number(run_variable, INT64_MAX, &settings.run_start);
    bool is_named_by_user = is_inherited && secure_getenv(run_variable)[0] != '0';
    if (is_named_by_user && !settings.launch.job)
        settings.launch.job = settings.run_start;
}

/* The leading zero tells this from a value of the user's, which also names a job. */
void settings_export(void) {
    char text[24];
    snprintf(text, sizeof text, "0%" PRIu64, settings.run_start);
    setenv(run_variable, text, false);
}
