/* Grows a tree with source structure beside a dataset's tree of instructions, over the same scopes,
 * and moves profiles from the one to the other. It borrows the dataset and the options. */
#ifndef OVERLAY_OVERLAY_H
#define OVERLAY_OVERLAY_H

#include "stream/dataset.h"
#include "structure/resolver.h"

struct overlay {
    struct cct tree;
    struct dataset *dataset;
    struct resolver *resolver;
    size_t measurements;      /* how many the resolver has been told of */
    ARRAY(uint32_t) places;   /* by context of the dataset: the end of its expansion */
    ARRAY(uint32_t) standins; /* by function scope: itself, or its entry or placeholder */
};

bool overlay_init(struct overlay *overlay, struct dataset *dataset,
                  const struct resolver_options *options, struct error *error);
bool overlay_profile(struct overlay *overlay, struct profile *profile, struct error *error);

/* After the last profile. */
bool overlay_finish(struct overlay *overlay, struct error *error);
void overlay_free(struct overlay *overlay);

#endif
