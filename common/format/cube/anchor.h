/* anchor.xml: the metrics, the call tree and the threads of a Cube profile. A zeroed anchor is
 * empty; it owns its parts. Its strings are ids of `texts`. */
#ifndef FORMAT_CUBE_ANCHOR_H
#define FORMAT_CUBE_ANCHOR_H

#include "cct/cct.h"

struct cube_metric {
    uint32_t id; /* in the names of its files */
    uint32_t name, description, unit, value_type;
    uint32_t kind; /* such as INCLUSIVE or EXCLUSIVE */
};

#define CUBE_NO_PARENT UINT32_MAX

struct cube_node {
    uint32_t parent; /* a position in the list */
    uint32_t context;
};

enum cube_location_kind {
    CUBE_THREAD,
    CUBE_SUM_OF_THREADS, /* of one rank */
    CUBE_GPU_STREAM,
    CUBE_COUNTERS, /* no thread, but a source of values that are read now and then */
};

struct cube_location {
    uint32_t id; /* its column in the data files */
    uint32_t rank, thread, host;
    enum cube_location_kind kind;
};

struct cube_anchor {
    struct names texts;
    ARRAY(struct cube_metric) metrics;
    ARRAY(struct cube_node) nodes;         /* in preorder */
    ARRAY(struct cube_location) locations; /* by id */
    bool has_sampled_regions;
};

/* Adds the call paths to `tree`. Errors name the line. */
bool cube_anchor_parse(struct cube_anchor *anchor, struct bytes text, struct cct *tree,
                       struct error *error);
void cube_anchor_free(struct cube_anchor *anchor);

static inline const char *cube_text(const struct cube_anchor *anchor, uint32_t text) {
    return names_get(&anchor->texts, text);
}

#endif
