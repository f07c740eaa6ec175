/* The statistics that a metric can have, in the order of their columns. */
#ifndef FORMAT_EXPERIMENT_STATISTICS_H
#define FORMAT_EXPERIMENT_STATISTICS_H

#include "format/experiment/columns.h"

/* In a formula A stands for the statistic's own column, B for its squares and N for its count. */
struct statistic {
    const char *name, *description;
    unsigned selected_by;
    enum figure figure;
    const char *combine, *finalize;
};

enum {
    STATISTIC_SUM = 0,
    STATISTICS = 7,
};

extern const struct statistic xml_statistics[STATISTICS];

static inline bool statistic_uses(const struct statistic *statistic, char operand) {
    return strchr(statistic->finalize, operand) != NULL;
}

#endif
