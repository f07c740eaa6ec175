/* A series: many runs, reduced to the same rows and sorted into groups of repeats. It holds means
 * and spreads, and no more than two runs at a time, so its memory does not grow with their number.
 * Times are in seconds. It owns its parts. */
#ifndef ANALYSIS_COMPARE_SERIES_H
#define ANALYSIS_COMPARE_SERIES_H

#include "analysis/compare/function_match.h"
#include "analysis/compare/metric_noise.h"
#include "analysis/compare/significance.h"
#include "analysis/diagnosis/efficiency.h"
#include "analysis/row_mix.h"
#include "analysis/run_totals.h"
#include "analysis/view.h"

/* Reads as run_read() does, from any path that the command takes: see driver/loader.h. */
struct run_loader {
    bool (*read)(struct run_loader *loader, struct run *run, const struct run_request *request,
                 struct error *error);
};

struct series_input {
    char *path;
    size_t group; /* ignored if the groups follow from the runs' sizes */
};

struct series_request {
    /* The first two decide the metric and the functions' names, so they should differ most. */
    const struct series_input *inputs;
    size_t input_count;
    struct run_loader *loader;
    struct preparation_options preparation;
    const struct string_list *metrics; /* as for match_metrics(); by size, any that a run has */
    enum view_kind by;                 /* function, loop, line, module, activity or paths */
    struct series *by_function;        /* a zeroed one to fill from the same reading, or NULL */
    bool groups_by_size;
    bool is_for_scaling; /* finds elapsed times, and refuses a metric that does not add up */
    bool needs_sizes;    /* refuses sums of threads */
    bool needs_cost;     /* refuses a run that measured nothing */
    bool needs_ranks;    /* refuses a run that lacks a rank between its first and its last */
    bool needs_work;     /* tells work from waiting; otherwise all work and shares are 0 */
    bool folds_runtimes; /* MPI and OpenMP do not show their inner functions */
};

/* One part of one row's cost, over the runs of a group. */
struct repeated_cost {
    struct moments cost;
    struct moments share;     /* the cost, over all the work of its run */
    double sampling_variance; /* the mean */
    double work;       /* the mean of the cost without waiting, which the machine's load decides */
    double on_busiest; /* the mean on the thread with most useful time, if groups are sizes */
};

struct series_cell {
    struct repeated_cost parts[SUMMARY_PARTS];
};

/* Where a loop or a line lies in its file. A line that is unknown is 0. */
struct row_lines {
    uint32_t function;    /* where that starts */
    uint32_t first, last; /* of a loop: its lines with cost, outside its subloops */
};

struct series_group {
    size_t runs;
    ARRAY(struct series_cell) cells; /* by row */
    ARRAY(struct row_mix) mixes;     /* by row, as far as known: from the run where it costs most */

    /* Of its first run. */
    const char *label, *preparation;
    struct metric metric;
    struct run_totals totals;
    struct run_size size;
    uint32_t first_rank;

    bool is_whole, is_exact;
    bool is_stretched;           /* as in struct metric_noise, for some run */
    size_t loads[MACHINE_LOADS]; /* how many runs met each */
    double least_work;           /* of any run */
    const char *label_of_least;
    struct moments elapsed, load_balance, communication; /* as in struct efficiency */
    struct moments factors[FACTORS];                     /* likewise */
    struct moments activities[MOST_ACTIVITIES];          /* percent of the cost */
};

struct series {
    /* Row 0 is the total. A place's `function` is an id of `functions`. Lines move between builds,
     * so each group has its own loops and lines: see analysis/compare/line_match.h. */
    struct rows rows;
    ARRAY(struct row_lines) lines; /* by row */
    ARRAY(struct series_group) groups;
    ARRAY(const char *) activity_names;

    struct function_match functions;
    struct id_map row_ids;
    struct names names;
};

/* Free the series also after a failure. */
bool series_read(struct series *series, const struct series_request *request, struct error *error);
void series_free(struct series *series);

/* The row's cost in the group, divided by `divisor`. */
struct repeated_cost series_cost(const struct series_group *group, uint32_t row,
                                 enum summary_part part, double divisor);

static inline const struct row_mix *series_mix(const struct series_group *group, uint32_t row) {
    return row < group->mixes.count ? &group->mixes.items[row] : &unknown_mix;
}

static inline struct estimate estimate_of_cost(const struct repeated_cost *cost, size_t runs) {
    return (struct estimate){
        .moments = cost->cost, .runs = runs, .sampling_variance = cost->sampling_variance};
}

/* The load that most of the group's runs met. */
static inline enum machine_load series_load(const struct series_group *group) {
    if (2 * group->loads[LOAD_QUIET] > group->runs)
        return LOAD_QUIET;
    return group->loads[LOAD_BUSY] ? LOAD_BUSY : LOAD_UNKNOWN;
}

static inline bool cost_is_mostly_work(const struct repeated_cost *cost) {
    return cost->work >= cost->cost.mean / 2;
}

static inline bool view_has_lines(enum view_kind kind) {
    return kind == VIEW_LOOP || kind == VIEW_LINE;
}

static inline const char *series_keep(struct series *series, const char *text) {
    return names_get(&series->names, names_add(&series->names, text));
}

#endif
