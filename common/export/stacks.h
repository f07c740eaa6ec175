/* The tree of call stacks: the calling context tree with only its frames (cct/frames.h), equal
 * siblings joined. It borrows a finished tree, and must not move. */
#ifndef EXPORT_STACKS_H
#define EXPORT_STACKS_H

#include "cct/frames.h"

/* For a format that has no way to give the root a cost of its own. */
#define STACKS_ROOT_NAME "<root>"

struct stacks {
    const struct cct *source;
    bool keeps_lines; /* a stack also tells at which line each frame is */
    struct frames frames;
    /* The scopes of `tree`. `address` is a frame; with keeps_lines, `line` is set, and `file` is
     * one of the source's names. */
    struct scopes places;
    struct cct tree;
    ARRAY(uint32_t) of_context;
};

void stacks_init(struct stacks *stacks, const struct cct *source, bool keeps_lines);
void stacks_free(struct stacks *stacks);

/* The innermost frame; 0 for the root. */
static inline uint32_t stacks_frame(const struct stacks *stacks, uint32_t stack) {
    return (uint32_t)cct_scope(&stacks->tree, stack)->address;
}

static inline const char *stacks_frame_name(const struct stacks *stacks, uint32_t frame) {
    return frame ? frames_name(&stacks->frames, frame) : STACKS_ROOT_NAME;
}

/* Where a frame is defined, in the source's scopes. */
static inline const struct scope *stacks_frame_scope(const struct stacks *stacks, uint32_t frame) {
    return scopes_get(stacks->source->scopes, stacks->frames.list.items[frame].scope);
}

#endif
