/* The call paths within one launch site of GPU kernels, in one profile, and the share of a
 * function's samples that each path gets. Private to the sharing of GPU samples. The tables are
 * sized for one call graph, and reused: the work follows the sampled functions and their callers.
 */
#ifndef OVERLAY_GPU_PATHS_H
#define OVERLAY_GPU_PATHS_H

#include "overlay/graft.h"
#include "structure/call_graph.h"

/* Paths double with each pair of calls in a row, so a function keeps only its heaviest. */
enum {
    MOST_GPU_PATHS = 1000
};

struct gpu_path {
    double weight;
    uint32_t context; /* that the function is called from */
    uint32_t call;    /* while the path is a candidate: the call that is still to be added */
};

struct gpu_function {
    uint32_t rank, number;
    bool is_launched;
    double launches, sampled_launches;
    bool is_reached; /* from a launched kernel */
    size_t first_path, path_count;
};

struct gpu_paths {
    struct call_graph graph;
    uint32_t module; /* the name, as hpc-read gave it */
    bool was_limited;
    bool is_from_sound_binary;  /* so that code without lines was compiled without them */
    ARRAY(uint32_t) positions;  /* by function: one more than its place in `functions`, or 0 */
    ARRAY(double) instructions; /* by call instruction: how many were sampled at it */
    ARRAY(struct gpu_function) functions;
    ARRAY(struct gpu_path) list;
};

/* Takes a function into account, and gives its record, which is valid until the next call. */
struct gpu_function *gpu_paths_note(struct gpu_paths *paths, uint32_t function);

/* Finds the paths from `site` to the noted functions and grafts their calls. A function that no
 * launched kernel reaches gets none. */
bool gpu_paths_find(struct gpu_paths *paths, struct grafting *grafting, uint32_t site,
                    struct error *error);

/* Forgets the functions and their paths. */
void gpu_paths_clear(struct gpu_paths *paths);
void gpu_paths_free(struct gpu_paths *paths);

#endif
