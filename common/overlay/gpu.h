/* Gives calling contexts to GPU samples that were not unwound, by sharing each among the paths that
 * the call graph allows. A zeroed one, with the three borrowed pointers set, is ready. */
#ifndef OVERLAY_GPU_H
#define OVERLAY_GPU_H

#include "cct/profile.h"
#include "metric/metric.h"
#include "overlay/gpu_paths.h"

struct gpu_sharing {
    struct grafting *grafting;
    const struct cct *instructions; /* the tree that profiles come with */
    const struct metrics *metrics;
    ARRAY(struct gpu_paths *) modules;   /* by the id of the name */
    ARRAY(struct gpu_instruction) known; /* by scope */
    ARRAY(uint8_t) metric_uses;          /* by metric */
    ARRAY(struct gpu_run) runs;
    ARRAY(struct value) shared;
    struct id_map leaves; /* from calling context and scope to the context of the sample */
    double samples, samples_without_lines;
    bool has_warned_of_no_graph;
};

static inline bool is_gpu_sample(const struct scope *scope) {
    return scope->role == ROLE_GPU_SAMPLE && scope->kind == SCOPE_INSTRUCTION;
}

/* Takes the values of GPU samples out of the profile, and leaves their shares in `shared`, on
 * contexts of the grafted tree. places[c] is the grafted context of any other context c. */
bool gpu_share_samples(struct gpu_sharing *sharing, struct profile *profile, const uint32_t *places,
                       struct error *error);

/* After the last profile: gives the warnings that had to wait. */
void gpu_sharing_finish(const struct gpu_sharing *sharing);
void gpu_sharing_free(struct gpu_sharing *sharing);

#endif
