/* The hot paths of a function tree, and how one is made to fit into a few rows. */
#ifndef ANALYSIS_HOT_PATH_H
#define ANALYSIS_HOT_PATH_H

#include "analysis/query.h"

struct hot_path_request {
    const struct view *view;
    double *inclusive, *exclusive; /* by row; magnitudes, and 0 for row 0 */
    double threshold;              /* percent of the path's start */
    unsigned depth;                /* 0 for all */
};

/* The rows of one path after the other. The caller frees the array. */
struct hot_paths {
    uint32_t *items;
    size_t count, capacity;
};

/* A path follows the costliest callee for as long as that outweighs its caller's own cost, and has
 * `threshold` percent of the cost at the path's start. */
static inline bool hot_path_ends(double callee, double own, double start, double threshold) {
    return callee < fmax(own, start * threshold / 100);
}

struct hot_paths hot_paths_find(const struct hot_path_request *request);

/* The position at which the first path starts that does not end in waiting, or else the end. */
size_t hot_path_first_busy(const struct result *paths);

/* Keeps `kept` frames: the ends of paths, where they enter MPI, and those at which they lose most.
 * The others only pass cost on. */
void hot_path_thin(struct result *paths, size_t kept);

#endif
