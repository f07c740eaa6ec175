/* The MetricTable: which columns each metric has, and their ids. The struct owns its parts and
 * borrows the profile index. */
#ifndef FORMAT_EXPERIMENT_WRITE_XML_COLUMNS_H
#define FORMAT_EXPERIMENT_WRITE_XML_COLUMNS_H

#include "format/experiment/write/markup.h"
#include "format/experiment/write/profile_index.h"

/* One of the columns that each part of a metric has. */
struct statistic_column {
    uint8_t statistic, figure;
    uint8_t offset; /* from the column that shows the statistic */
    uint8_t needs;  /* the figure without which the statistic is unknown */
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

struct xml_columns {
    const struct profile_index *index;
    struct derived_metrics derived;
    const struct formula **formulas; /* by metric; NULL for a measured one */
    bool *has_inclusive;             /* by metric: return counts have no such column */

    ARRAY(struct statistic_column) block;
    uint8_t *widths;               /* by metric: how many of the block's columns it has */
    struct column_pair *summaries; /* by metric */
    ARRAY(struct value_tag) tags;  /* by id */

    ARRAY(struct thread_column) threads; /* by kept profile, then by metric */
    ARRAY(size_t) thread_starts;         /* by kept profile, and one more */
    bool are_threads_raw;
    uint32_t count;
};

/* Free them also after a failure. */
bool xml_columns_init(struct xml_columns *columns, const struct profile_index *index,
                      const struct experiment_options *options, struct error *error);
void xml_columns_free(struct xml_columns *columns);

/* Whether the metric's columns per thread hold only own costs, for the viewer to add up. */
static inline bool xml_columns_are_raw(const struct xml_columns *columns, uint32_t metric) {
    return columns->are_threads_raw && columns->has_inclusive[metric];
}

/* Marks in `is_present`, by metric, the formulas whose operands are all present, and no others, nor
 * any metric of addresses. */
void xml_columns_select(const struct xml_columns *columns, bool *is_present);

/* Whether the formula of a sum is the sum of the formulas. To be safe, only for plain sums and
 * differences of metrics, such as hpcrun's own. */
bool formula_is_additive(const struct formula *formula);

/* Appends the MetricTable. */
void xml_columns_write(const struct xml_columns *columns, struct buffer *out);

#endif
