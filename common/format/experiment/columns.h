/* The MetricTable: which columns each metric has, and their ids. The struct owns its parts and
 * borrows the survey. */
#ifndef FORMAT_EXPERIMENT_COLUMNS_H
#define FORMAT_EXPERIMENT_COLUMNS_H

#include "format/experiment/markup.h"
#include "format/experiment/survey.h"

/* What the M elements of a column hold: accumulators, which hpcviewer finishes by a formula. */
enum figure {
    FIGURE_SUM,
    FIGURE_PROFILES,
    FIGURE_SQUARES,
    FIGURE_LEAST,
    FIGURE_GREATEST,
    FIGURES,
};

/* One of the columns that each part of a metric has. */
struct statistic_column {
    uint8_t statistic, figure;
    uint8_t offset; /* from the column that shows the statistic */
    bool is_linear; /* it needs no more than the sum */
};

#define NO_COLUMN UINT32_MAX

/* The id of the first column of each part, or NO_COLUMN. */
struct column_pair {
    uint32_t first[SUMMARY_PARTS];
};

/* Takes `width` ids from *count for each part. */
struct column_pair column_pair_claim(uint32_t *count, bool has_inclusive, size_t width);

struct thread_column {
    uint32_t metric;
    struct column_pair ids;
};

struct columns {
    const struct survey *survey;
    struct derived_metrics derived;
    const struct formula **formulas; /* by metric; NULL for a measured one */
    bool *has_inclusive;             /* by metric: return counts have no such column */

    ARRAY(struct statistic_column) block; /* a formula metric has only the first, its Sum */
    struct column_pair *summaries;        /* by metric */
    ARRAY(struct value_tag) tags;         /* by id */

    ARRAY(struct thread_column) threads; /* by kept profile, then by metric */
    ARRAY(size_t) thread_starts;         /* by kept profile, and one more */
    bool are_threads_raw;
    uint32_t count;
};

/* Free them also after a failure. */
bool columns_init(struct columns *columns, const struct survey *survey,
                  const struct experiment_options *options, struct error *error);
void columns_free(struct columns *columns);

/* Whether the metric's columns per thread hold only own costs, for the viewer to add up. */
static inline bool columns_are_raw(const struct columns *columns, uint32_t metric) {
    return columns->are_threads_raw && columns->has_inclusive[metric];
}

/* Marks in `is_present`, by metric, the formulas whose operands are all present, and no others, nor
 * any metric of addresses. */
void columns_select(const struct columns *columns, bool *is_present);

/* Appends the MetricTable. */
void columns_write(const struct columns *columns, struct buffer *out);

extern const char *const part_words[SUMMARY_PARTS];    /* "inclusive" */
extern const char *const part_suffixes[SUMMARY_PARTS]; /* " (I)" */

#endif
