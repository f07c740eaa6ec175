/* Frames: the scopes that a person sees in a call stack, and their join into functions. All copies
 * of a function, inlined ones too, are one frame; two functions of one name, in different modules
 * or files, are two. A zeroed table is empty; it owns its names and serves one table of scopes,
 * which may grow. */
#ifndef CCT_FRAMES_H
#define CCT_FRAMES_H

#include "base/id_map.h"
#include "cct/cct.h"

/* Called and inlined functions, bare instructions, entries, placeholders, variables and unknown
 * scopes are frames. The root, loops, lines, guards and the instructions in them are not. */
static inline bool scope_is_frame(const struct scope *scope) {
    switch (scope->kind) {
    case SCOPE_ROOT:
    case SCOPE_LOOP:
    case SCOPE_LINE:
    case SCOPE_GUARD:
        return false;
    case SCOPE_INSTRUCTION:
        return scope->relation != RELATION_ENCLOSED;
    default:
        return true;
    }
}

struct frame {
    const char *name;
    uint32_t scope; /* for its module, file and line: a called copy, if there is any */
    uint32_t place; /* what tells it from its namesakes, or 0 */
};

struct frames {
    bool joins_addresses;     /* a module's bare instructions are one frame; set it first */
    ARRAY(struct frame) list; /* by id; 0 is no frame */
    ARRAY(uint32_t) of_scope;
    struct names names;
    struct buffer scratch;

    ARRAY(uint32_t) first_of_name; /* by its id */
    struct id_map namesakes;       /* from name and another module to the first frame there */
    struct id_map places;          /* from such a first frame and another place to the frame */
};

/* Takes in the scopes that are new since the last call. */
void frames_follow(struct frames *frames, const struct scopes *scopes);

/* Frees what finds the known frames again, so that no later scope joins one of them. */
void frames_close(struct frames *frames);
void frames_free(struct frames *frames);

/* The dense id of a scope's frame, or 0 if the scope is not a frame. */
static inline uint32_t frames_of_scope(struct frames *frames, const struct scopes *scopes,
                                       uint32_t scope) {
    if (scope >= frames->of_scope.count)
        frames_follow(frames, scopes);
    return frames->of_scope.items[scope];
}

static inline uint32_t frames_of_context(struct frames *frames, const struct cct *tree,
                                         uint32_t context) {
    return frames_of_scope(frames, tree->scopes, cct_scope_id(tree, context));
}

static inline const char *frames_name(const struct frames *frames, uint32_t frame) {
    return frames->list.items[frame].name;
}

/* Its whole path. */
static inline const char *frames_module(const struct frames *frames, const struct scopes *scopes,
                                        uint32_t frame) {
    return names_get(&scopes->names, scopes_get(scopes, frames->list.items[frame].scope)->module);
}

#endif
