/* The first thing to know about a run, as data for the report, the browser and the page. An
 * overview borrows the costs that it was made from, owns the rest, and must not move. */
#ifndef ANALYSIS_DIAGNOSIS_OVERVIEW_H
#define ANALYSIS_DIAGNOSIS_OVERVIEW_H

#include "analysis/diagnosis/findings.h"
#include "analysis/gpu/gpu_summary.h"
#include "analysis/query_table.h"

enum section {
    SECTION_ACTIVITIES,
    SECTION_MPI_KINDS,
    SECTION_FUNCTIONS,
    SECTION_LOOPS,
    SECTION_MPI_CALLS,
    SECTION_GPU,       /* kernels and other operations, in the GPU's own time */
    SECTION_VARIABLES, /* their counters */
    SECTION_HOT_PATH,
    SECTION_OWN_CODE, /* for JSON, whose functions are as measured */
    SECTIONS,
};

extern const char *const section_keys[SECTIONS]; /* in JSON */

/* The sections that are drawn as tables, in the order in which they are shown and get room. */
enum {
    TABLE_SECTIONS = 6
};
extern const enum section table_sections[TABLE_SECTIONS];

struct overview {
    struct run_totals totals;
    struct efficiency efficiency;
    struct result sections[SECTIONS]; /* one that does not apply has no rows */
    struct query queries[SECTIONS];
    struct metric_costs *costs[SECTIONS]; /* that each section's figures are of */
    bool is_of_computation; /* functions and loops leave out the cost of the other activities */
    bool is_own_code;       /* they, and the hot path, charge libraries to own code */
    bool keeps_views;
    struct gpu_summary gpu;
    struct findings findings; /* the weightiest first */

    struct metric_costs computation, gpu_costs, all_metrics;
};

struct overview_request {
    size_t most_rows;          /* of a section, but for the hot path; 0 for all */
    bool lists_all_activities; /* in functions and loops, and libraries too */
    unsigned jobs;             /* threads that fill the sections; 0 for one for each CPU */
    bool keeps_views;          /* see result_drop_view() */
};

/* Free the overview also after a failure. The run need not keep values. */
bool overview_make(struct overview *overview, struct metric_costs *costs,
                   struct overview_request request, struct error *error);
void overview_free(struct overview *overview);

/* A section's columns, and its title. */
struct table overview_table(const struct overview *overview, enum section section);

/* The row of an activity, or NULL if it has no cost. */
const struct result_row *overview_activity(const struct overview *overview, unsigned activity);

/* Appends "Elapsed 15.2 s; parallel efficiency 8% = ...", or as much as is known. False if that is
 * nothing. */
bool overview_add_efficiency(const struct overview *overview, struct buffer *line);

/* Appends "OpenMP 51.9%, MPI 39.9% (completion 33.0%, collective 5.7%), compute 8.1%". False if the
 * metric has no such split. */
bool overview_add_activities(const struct overview *overview, struct buffer *line);

#endif
