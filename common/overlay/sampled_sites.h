/* Tells the resolver of every scope that each view of the modules will have to expand, with what
 * the tree knows about it. */
#ifndef OVERLAY_SAMPLED_SITES_H
#define OVERLAY_SAMPLED_SITES_H

#include "cct/cct.h"
#include "overlay/held_profiles.h"
#include "structure/resolver.h"

bool sampled_sites_collect(struct resolver *resolver, const struct cct *tree,
                           const struct held_profiles *held, struct error *error);

#endif
