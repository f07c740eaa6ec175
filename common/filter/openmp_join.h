/* Joins OpenMP workers to the code that started them. A worker's call paths start in the runtime:
 *
 *     main thread > main > solve > GOMP_parallel > solve._omp_fn.0      an entrance
 *     application thread > gomp_thread_start > solve._omp_fn.0          a worker's region
 *
 * The region's cost on the worker moves below the entrances of its process, in proportion to what
 * the other threads spent there. A zeroed join is ready; it owns its parts and serves one tree. */
#ifndef FILTER_OPENMP_JOIN_H
#define FILTER_OPENMP_JOIN_H

#include "base/id_map.h"
#include "cct/activity.h"
#include "cct/profile.h"
#include "metric/metric.h"

struct region_link;
struct entrance_cost;

struct context_copy {
    uint32_t entrance, context;
};

struct openmp_join {
    ARRAY(struct region_link) links; /* by context */
    bool has_regions;

    ARRAY(struct entrance_cost) costs; /* in lists that link them by number; 0 is none */
    struct id_map processes;           /* from a hash of its identity to its number */
    ARRAY(uint32_t) first_of_process;
    struct id_map cost_of_key; /* from an entrance and a metric, within one profile */

    /* By the scope of a region's function: its first cost in the process at hand, and in all. */
    uint32_t *first_here, *first_anywhere;
    ARRAY(struct entrance_cost) chosen; /* of the region at hand */
    double chosen_total;

    struct id_map copies; /* from an entrance and a worker's context to its place below that */
    ARRAY(struct context_copy) last_copies; /* by a worker's context; spares most lookups */
    ARRAY(uint32_t) pending;
    struct profile moved; /* only its values are used */
};

/* Every profile goes through here first, and the activities must have followed the tree. Returns
 * whether the profile has something to be moved. */
bool openmp_join_observe(struct openmp_join *join, const struct cct *tree,
                         const struct activities *activities, const struct metrics *metrics,
                         const struct profile *profile);

/* The number of the profile's process. */
uint32_t openmp_join_process(struct openmp_join *join, const struct profile *profile);

/* Once all have been observed: moves a profile's values, and adds contexts to the tree for them.
 * A trace link goes to the costliest entrance. If no other thread of the process was seen in a
 * region, the entrances of all processes serve; if there are none, its cost stays. Returns whether
 * anything moved. */
bool openmp_join_apply(struct openmp_join *join, struct cct *tree, const struct metrics *metrics,
                       uint32_t process, struct profile *profile);

void openmp_join_free(struct openmp_join *join);

#endif
