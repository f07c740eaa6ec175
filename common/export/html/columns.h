/* The metrics of a page side by side. The columns borrow the run and own the rest, also after a
 * failure. */
#ifndef EXPORT_HTML_COLUMNS_H
#define EXPORT_HTML_COLUMNS_H

#include "analysis/tally.h"
#include "export/shown.h"

struct columns {
    const struct run *run;
    struct shown_metrics shown;
    struct metric_costs costs;
    uint32_t *of_metric;     /* by metric: its column plus 1, or 0 */
    size_t metric_count;     /* that the run had then */
    struct thread_sets sets; /* the ranks, or the threads of a single one; none if there are sums */
};

/* `metric` is the first column as the user named it, or NULL. */
bool columns_init(struct columns *columns, const struct run *run, const char *metric,
                  struct error *error);

/* Makes `costs`, which are as large as the tree. */
bool columns_add_up(struct columns *columns, struct error *error);
void columns_free(struct columns *columns);

static inline size_t columns_count(const struct columns *columns) {
    return columns->shown.ids.count;
}

/* "rank 3", or "pid 71 thread 0" within a single rank. The caller frees it. */
char *columns_set_name(const struct columns *columns, size_t set);

#endif
