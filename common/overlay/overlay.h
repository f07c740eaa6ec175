/* Moves profiles from a dataset's tree of instructions to a tree with source structure. It holds
 * them until the input ends, because the last one may show that a binary is not the measured one.
 * It borrows the dataset and the options, and must not move. */
#ifndef OVERLAY_OVERLAY_H
#define OVERLAY_OVERLAY_H

#include "overlay/agent.h"
#include "overlay/gpu.h"
#include "overlay/held_profiles.h"
#include "overlay/missing.h"
#include "stream/reader.h"

/* By context of the dataset: the end of its expansion, or 0 if none has been needed yet. */
struct places {
    uint32_t *items;
    size_t count, capacity;
};

/* A context of the dataset that is yet to be grafted, and the one below whose place it goes. */
struct placing_step {
    uint32_t context, above;
    bool is_dropped;
};

struct overlay {
    struct dataset *dataset;
    struct held_profiles held;
    struct grafting grafting;
    struct gpu_sharing gpu;
    struct missing_modules missing;
    struct agent agent;
    bool has_gpu_samples, has_symbolic_instructions;
    size_t measurements;       /* how many the resolver has been told of */
    ARRAY(struct places) sets; /* as the resolver's modules number them */
    ARRAY(struct placing_step) unplaced;
    size_t prefetched, placed; /* how many of the dataset's contexts */
};

bool overlay_init(struct overlay *overlay, struct dataset *dataset,
                  const struct resolver_options *options, enum runtime runtime,
                  struct error *error);

/* A profile_visitor. */
bool overlay_hold_profile(struct profile *profile, void *overlay, struct error *error);

/* What the profiles' metrics are after the move. */
const struct metrics *overlay_metrics(const struct overlay *overlay);

/* After the last profile: moves each in turn, and gives it to `visit`. */
bool overlay_finish(struct overlay *overlay, profile_visitor *visit, void *argument,
                    struct error *error);
void overlay_free(struct overlay *overlay);

#endif
