/* Compilers count up lambdas, OpenMP regions and contained procedures, so one that is added renames
 * those after it. A renumbering gives the functions of an old build the names that they have in a
 * new one. A zeroed struct renames nothing; it owns its parts. */
#ifndef ANALYSIS_COMPARE_RENUMBERING_H
#define ANALYSIS_COMPARE_RENUMBERING_H

#include "analysis/compare/metric_match.h"

struct renumbering {
    struct names names;
    struct id_map new_names; /* from a lasting name and a file's name */
};

/* From a run of each build, and a metric of each. */
void renumbering_find(struct renumbering *renumbering, const struct run *const runs[SIDES],
                      const uint32_t metrics[SIDES]);

/* To any run of the old build, which then borrows names. */
void renumbering_apply(struct renumbering *renumbering, struct run *run);

void renumbering_free(struct renumbering *renumbering);

#endif
