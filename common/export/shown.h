/* Which metrics an export shows. Only those qualify whose costs add up along a call stack: measured
 * ones, and linear formulas such as the difference of two. A zeroed struct is empty; it owns its
 * parts, also after a failure. */
#ifndef EXPORT_SHOWN_H
#define EXPORT_SHOWN_H

#include "analysis/row_sums.h"
#include "analysis/run.h"

struct shown_metrics {
    ARRAY(uint32_t) ids;            /* the chosen one first */
    struct derived_metrics derived; /* the formulas among them */
    ARRAY(bool) has_values;         /* by metric */
};

/* Chooses the metric that `name` means, or for NULL the default. With `wants_all`, adds every other
 * that has values. */
bool shown_metrics_choose(struct shown_metrics *shown, const struct run *run, const char *name,
                          bool wants_all, struct error *error);

/* Fails, and says that the metric does not qualify. */
bool shown_metrics_refuse(const struct metric *metric, struct error *error);

/* Adds the shown formulas to each row that has an operand. */
void shown_metrics_derive(struct shown_metrics *shown, struct row_sums *sums);

/* Of a shown metric; NaN if a formula has none. */
double shown_metrics_total(const struct shown_metrics *shown, const struct run *run,
                           uint32_t metric);

void shown_metrics_free(struct shown_metrics *shown);

#endif
