#include "settings.h"

#include "clock.h"
#include "whole_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    DEFAULT_EXACT_DEPTH = 64
};

static const char run_variable[] = "HPCPROBE_RUN";

struct probe_settings settings;

/* Leaves *number alone unless the variable holds a whole number from 0 to `greatest`. */
static bool read_number(const char *variable, uint64_t greatest, uint64_t *number) {
    const char *text = secure_getenv(variable);
    if (!text || !*text || text[strspn(text, "0123456789")] || strtoull(text, NULL, 10) > greatest)
        return false;
    *number = strtoull(text, NULL, 10);
    return true;
}

/* Slurm comes last: under mpirun, its rank is that of the launcher's daemon. */
static int read_rank(void) {
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK",   "PMI_RANK",
                                            "MV2_COMM_WORLD_RANK",  "PALS_RANKID", "ALPS_APP_PE",
                                            "SLURM_PROCID"};
    uint64_t rank = 0;
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        if (read_number(variables[i], INT_MAX, &rank))
            break;
    }
    return (int)rank;
}

void settings_read(void) {
    const char *directory = secure_getenv("HPCPROBE_DIR");
    file_make_absolute(directory && *directory ? directory : ".", settings.directory);
    settings.rank = read_rank();

    uint64_t depth = DEFAULT_EXACT_DEPTH;
    read_number("HPCPROBE_DEPTH", UINT32_MAX, &depth);
    settings.exact_depth = (uint32_t)depth;

    const char *clock = secure_getenv("HPCPROBE_CLOCK");
    settings.is_timed = !clock || strcasecmp(clock, "none") != 0;
    settings.may_use_counter = !clock || strcasecmp(clock, "monotonic") != 0;

    settings.run_start = clock_nanoseconds(CLOCK_REALTIME) / 1000;
    read_number(run_variable, settings.run_start, &settings.run_start);
}

void settings_export(void) {
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, settings.run_start);
    setenv(run_variable, text, false);
}
