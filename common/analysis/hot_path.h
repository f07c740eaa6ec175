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

struct hot_frame {
    uint32_t row;
    bool enters_mpi;
};

/* One path after the other. The caller frees the array. */
struct hot_paths {
    struct hot_frame *items;
    size_t count, capacity;
};

/* A path follows the costliest callee for as long as that outweighs its caller's own cost. */
struct hot_paths hot_paths_find(const struct hot_path_request *request, const struct run *run);

/* Keeps `kept` frames: the ends of paths, where they enter MPI, and those at which they lose most.
 * The others only pass cost on. */
void hot_path_thin(struct result *paths, size_t kept);

#endif
