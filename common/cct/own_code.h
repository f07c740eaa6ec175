/* Tells the user's own code from libraries, for each context of an overlaid tree. Own code is what
 * the rules of cct/activity_rules.h do not give to a library, so code that a library calls back
 * stays own. In
 *
 *     main > :12 > flux > :301 > pow > exp_inline > :88
 *
 * the site of the last three is ":301", and their library call is "pow". A zeroed struct is ready;
 * it owns its parts and serves one tree. */
#ifndef CCT_OWN_CODE_H
#define CCT_OWN_CODE_H

#include "cct/activity.h"

struct own_context {
    uint32_t site, call; /* as the functions below give them */
    uint32_t frame;      /* the innermost at or above it, own or not */
};

struct own_code {
    ARRAY(struct own_context) of_context;
    ARRAY(uint8_t) of_scope;           /* an enum code_origin */
    ARRAY(uint8_t) of_file, of_module; /* likewise, by id of the name; 0 until it is needed */
    uint32_t program_library;          /* the module that holds an installed program's code, or 0 */
};

/* Takes in the contexts that are new since the last call. The first call needs the whole of the
 * measured tree, which tells where an installed program has its code. The activities must have
 * followed the tree. */
void own_code_follow(struct own_code *own, const struct cct *tree,
                     const struct activities *activities);
void own_code_free(struct own_code *own);

/* A context that it has not followed counts as one without own code above it. */
static inline struct own_context own_code_at(const struct own_code *own, uint32_t context) {
    return own->of_context.items[context < own->of_context.count ? context : CCT_ROOT];
}

/* The innermost context of own code at or above this one: a function, or a loop, line or
 * instruction in it. 0 if there is none. */
static inline uint32_t own_code_site(const struct own_code *own, uint32_t context) {
    return own_code_at(own, context).site;
}

static inline bool context_is_own_code(const struct own_code *own, uint32_t context) {
    return context != CCT_ROOT && own_code_site(own, context) == context;
}

/* Whether it is a library's, with own code above it that can be charged with its cost. */
static inline bool context_is_charged(const struct own_code *own, uint32_t context) {
    uint32_t site = own_code_site(own, context);
    return site && site != context;
}

/* The context of the site's function, called or inlined; or 0. */
static inline uint32_t own_code_frame(const struct own_code *own, uint32_t context) {
    return own->of_context.items[own_code_site(own, context)].frame;
}

/* The context of the site's line within that function, or 0. */
uint32_t own_code_line(const struct own_code *own, const struct cct *tree, uint32_t context);

/* The frame by which the site enters a library on the way to this context. 0 for own code, and
 * where there is no site. */
static inline uint32_t own_code_call(const struct own_code *own, uint32_t context) {
    return own_code_at(own, context).call;
}

#endif
