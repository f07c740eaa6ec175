#include "metric/unit.h"

#include "base/text.h"

#include <strings.h>

const char *const quantity_names[QUANTITIES] = {"count",     "calls",    "bytes",
                                                "wall-time", "cpu-time", "time"};

/* HPCToolkit changed from the first spelling to the second in 2025. */
static const struct known_unit {
    const char *usual, *other;
    struct metric_unit unit;
} known_units[] = {
    {" (sec)", " (s)", {QUANTITY_OTHER_TIME, "s", 1}},
    {" (msec)", " (ms)", {QUANTITY_OTHER_TIME, "ms", 1e-3}},
    {" (usec)", " (us)", {QUANTITY_OTHER_TIME, "us", 1e-6}},
    {" (nsec)", " (ns)", {QUANTITY_OTHER_TIME, "ns", 1e-9}},
    {" (B)", " (b)", {QUANTITY_BYTES, "B", 0}},
};

const char *const metric_time_suffixes[] = {" (sec)", " (msec)", " (usec)", " (nsec)", "", NULL};

/* Despite its name, hpcrun's WALLCLOCK is the profiling timer, which stops while a thread sleeps.
 * TIME is the wall clock of TAU and Score-P, and TRACED TIME that of hpc-filter --time. */
static const struct {
    const char *stem;
    enum quantity quantity;
} clocks[] = {
    {"REALTIME", QUANTITY_WALL_TIME},          {"TIME", QUANTITY_WALL_TIME},
    {"TRACED TIME", QUANTITY_WALL_TIME},       {"GET_TIME_OF_DAY", QUANTITY_WALL_TIME},
    {"P_WALL_CLOCK_TIME", QUANTITY_WALL_TIME}, {"LINUX_TIMERS", QUANTITY_WALL_TIME},
    {"CLOCK_GET_TIME", QUANTITY_WALL_TIME},    {"CPUTIME", QUANTITY_CPU_TIME},
    {"WALLCLOCK", QUANTITY_CPU_TIME},          {"CPU_TIME", QUANTITY_CPU_TIME},
    {"P_VIRTUAL_TIME", QUANTITY_CPU_TIME},
};

static const struct known_unit *find_unit(const char *name) {
    for (size_t i = 0; i < LENGTH(known_units); i++) {
        const struct known_unit *known = &known_units[i];
        if (text_ends_with(name, known->usual) || text_ends_with(name, known->other))
            return known;
    }
    return NULL;
}

/* perf's names may carry modifiers, as in "cpu-clock:u". */
bool metric_is_kernel_clock(const char *name) {
    return strcasestr(name, "cpu-clock") || strcasestr(name, "task-clock");
}

bool metric_counts_returns(const char *name) {
    return strcmp(name, "RETCNT") == 0;
}

bool metric_is_tau_timer(const char *name) {
    return !text_starts_with(name, "PAPI_") && !strchr(name, ':') && strstr(name, "TIME");
}

/* PC sampling wrote GINS until 2025, and GCYCLES since. */
enum gpu_use metric_gpu_use(const char *name) {
    if (strcmp(name, "GINS") == 0 || strcmp(name, "GCYCLES") == 0)
        return GPU_USE_SAMPLES;
    if (strcmp(name, "GKER:COUNT") == 0)
        return GPU_USE_LAUNCHES;
    return strcmp(name, "GKER:SAMPLED_COUNT") == 0 ? GPU_USE_SAMPLED_LAUNCHES : GPU_USE_NONE;
}

bool metric_is_gpu_time(const char *name) {
    return text_starts_with(name, "GPUOP (");
}

static enum quantity quantity_of_clock(const char *name) {
    size_t length = metric_stem_length(name);
    for (size_t i = 0; i < LENGTH(clocks); i++) {
        if (strlen(clocks[i].stem) == length && strncasecmp(clocks[i].stem, name, length) == 0)
            return clocks[i].quantity;
    }
    return metric_is_kernel_clock(name) ? QUANTITY_CPU_TIME : QUANTITY_OTHER_TIME;
}

static struct metric_unit unit_of_bare_name(const char *name) {
    /* The kernel's clocks count nanoseconds, and hpcrun does not say so in their names. */
    if (metric_is_kernel_clock(name) && metric_stem_length(name) == strlen(name))
        return (struct metric_unit){QUANTITY_CPU_TIME, "ns", 1e-9};
    if (strcasestr(name, "bytes"))
        return (struct metric_unit){QUANTITY_BYTES, "B", 0};
    bool counts_calls = strcasecmp(name, "CALLS") == 0 || strcmp(name, "visits") == 0 ||
                        metric_counts_returns(name);
    return (struct metric_unit){counts_calls ? QUANTITY_CALLS : QUANTITY_COUNT, "", 0};
}

struct metric_unit metric_unit_of_name(const char *name, bool is_formula) {
    const struct known_unit *known = find_unit(name);
    bool is_hpcruns_own = strcmp(name, "Bytes Leaked") == 0;
    if (!known && is_formula && !is_hpcruns_own)
        return (struct metric_unit){QUANTITY_COUNT, "", 0};
    if (!known)
        return unit_of_bare_name(name);
    struct metric_unit unit = known->unit;
    if (quantity_is_time(unit.quantity) && !is_formula)
        unit.quantity = quantity_of_clock(name);
    return unit;
}

enum sampling_kind metric_sampling_of_name(const char *name) {
    static const char *const timers[] = {"REALTIME", "CPUTIME", "WALLCLOCK", "TRACED TIME"};
    static const char *const counters[] = {"PAPI_",  "::",      "cycles",     "instructions",
                                           "cache-", "branch-", "page-faults"};
    if (strcasecmp(name, "samples") == 0 || text_ends_with(name, " (samples)"))
        return SAMPLING_COUNTED;
    bool is_sampled = metric_is_kernel_clock(name);
    for (size_t i = 0; i < LENGTH(timers); i++)
        is_sampled |= strncasecmp(name, timers[i], strlen(timers[i])) == 0;
    for (size_t i = 0; i < LENGTH(counters); i++)
        is_sampled |= strcasestr(name, counters[i]) != NULL;
    return is_sampled ? SAMPLING_SCALED : SAMPLING_NONE;
}

size_t metric_stem_length(const char *name) {
    const char *unit = strrchr(name, '(');
    bool has_unit = unit && unit > name + 1 && unit[-1] == ' ' && text_ends_with(name, ")");
    return has_unit ? (size_t)(unit - 1 - name) : strlen(name);
}

char *metric_usual_spelling(const char *name) {
    const struct known_unit *known = find_unit(name);
    if (!known || text_ends_with(name, known->usual))
        return NULL;
    return format_string("%.*s%s", (int)(strlen(name) - strlen(known->other)), name, known->usual);
}
