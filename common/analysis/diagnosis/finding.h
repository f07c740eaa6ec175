/* A finding is a cause, the elapsed time that it costs, and the question that shows the evidence.
 * A finder is a function that offers findings; the table in findings.c lists them all. */
#ifndef ANALYSIS_DIAGNOSIS_FINDING_H
#define ANALYSIS_DIAGNOSIS_FINDING_H

#include "analysis/diagnosis/efficiency.h"
#include "analysis/question.h"
#include "analysis/run_totals.h"

/* The code to change. `function` is NULL where the data cannot name any. */
struct cause {
    const char *function;
    const char *file; /* or NULL */
    uint32_t line;    /* or 0 */
};

struct finding {
    const char *rule; /* such as "load-imbalance" */
    const char *text; /* a sentence with the cause and its cost, without a full stop */
    struct cause cause;
    double seconds;           /* that are at stake; NaN if unknown */
    double percent;           /* their share of the elapsed time, by which findings are ranked */
    struct question evidence; /* of one metric at most */
    /* It is about the measurement or the machine, and casts doubt on the others, so it leads. */
    bool is_about_setup;
    bool is_remark; /* it is about what the measurement lacks, and costs nothing, so it is last */
};

/* A zeroed list is empty. It owns its findings and all their strings. */
struct findings {
    struct finding *items;
    size_t count, capacity;
    struct names strings;
};

/* Copies the finding with its strings, those of its question too. */
void findings_add(struct findings *findings, struct finding finding);
void findings_free(struct findings *findings);

/* "hpc-report" and the options that show a finding's evidence. The caller frees it. */
char *finding_command(const struct finding *finding);

struct gpu_summary;

/* What finders look at. All of it is borrowed. */
struct evidence {
    const struct run *run;
    struct metric_costs *costs; /* of the metric on the screen; with `contexts`, of a part */
    const struct run_totals *totals;
    const struct efficiency *efficiency;
    const struct gpu_summary *gpu; /* or NULL */
    unsigned jobs;                 /* 0 for one for each CPU */
};

/* Adds what it finds, which is often nothing. The list has what earlier finders added. */
typedef bool finder(const struct evidence *evidence, struct findings *findings,
                    struct error *error);

/* The parts of a finding's sentence. */

/* Appends "1.25 s", with at least three digits that count. */
void buffer_add_seconds(struct buffer *text, double seconds);

/* Appends a function's name, shortened if it is long. */
void buffer_add_function(struct buffer *text, const char *name);

/* Appends "solve (app.c:20)", or as much as is known. */
void buffer_add_cause(struct buffer *text, struct cause cause);

/* Appends "1.25 s (31%)". */
void buffer_add_stake(struct buffer *text, double seconds, double percent);

#endif
