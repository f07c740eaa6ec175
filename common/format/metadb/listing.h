/* The tree as meta.db lists it: without guards, enclosed instructions and idle time, and with only
 * entry points below the root. Its contexts are called nodes, to tell them from the stream's. The
 * cost of a context that is left out belongs to the node around it. It owns its arrays and borrows
 * the stream's scopes. */
#ifndef FORMAT_METADB_LISTING_H
#define FORMAT_METADB_LISTING_H

#include "cct/cct.h"
#include "cct/placeholder.h"

enum {
    LISTING_UNKNOWN_ENTRY = 1 /* the node for partial call paths and all that has no entry */
};

struct listed_context {
    uint32_t node;
    bool is_idle;
};

struct listing {
    struct cct tree;
    ARRAY(uint32_t) ids;    /* by node: its id in the database, which is that of its context */
    ARRAY(uint32_t) depths; /* by node */
    ARRAY(struct listed_context) contexts;
    uint32_t entries[ENTRY_POINTS]; /* their nodes; 0 for those that do not occur */
    uint32_t id_count;              /* set by listing_finish() */
};

void listing_init(struct listing *listing, struct scopes *scopes);
void listing_free(struct listing *listing);

/* Takes in the contexts that are new since the last call. */
void listing_follow(struct listing *listing, const struct cct *tree);

/* An unknown entry that the stream needs but lacks gets the id after the stream's last. */
void listing_finish(struct listing *listing, const struct cct *tree);

#endif
