/* The tree with source structure, grown beside a dataset's tree of instructions over the same
 * scopes. It owns the tree and the resolver. */
#ifndef OVERLAY_GRAFT_H
#define OVERLAY_GRAFT_H

#include "base/id_map.h"
#include "cct/cct.h"
#include "structure/resolver.h"

struct grafting {
    struct cct tree;
    struct resolver resolver;
    bool joins_cilk_main;
    ARRAY(uint32_t) standins; /* by function scope: itself, or what is shown in its place */
};

/* Puts the expansion of a scope of hpc-read below `parent`, and gives its innermost context. */
bool graft(struct grafting *grafting, uint32_t parent, uint32_t scope, uint32_t *context,
           struct error *error);

/* The context below `parent` for code that was reached through calls that nobody knows. */
uint32_t graft_unknown(struct grafting *grafting, uint32_t parent);

void grafting_free(struct grafting *grafting);

#endif
