/* The tree as meta.db lists it: without guards, enclosed instructions and idle time, and with only
 * entry points below the root. Its contexts are called nodes, to tell them from the stream's. The
 * cost of a context that is left out belongs to the node around it. It owns its arrays and borrows
 * the stream's scopes. */
#ifndef FORMAT_METADB_WRITE_TREE_H
#define FORMAT_METADB_WRITE_TREE_H

#include "cct/cct.h"
#include "cct/placeholder.h"

enum {
    DB_UNKNOWN_ENTRY = 1 /* the node for partial call paths and all that has no entry */
};

struct db_place {
    uint32_t node;
    bool is_idle;
};

struct db_tree {
    struct cct nodes;
    ARRAY(uint32_t) ids;    /* by node: its id in the database, which is that of its context */
    ARRAY(uint32_t) depths; /* by node */
    ARRAY(struct db_place) contexts;
    uint32_t entries[ENTRY_POINTS]; /* their nodes; 0 for those that do not occur */
    uint32_t id_count;              /* set by db_tree_finish() */
    bool is_of_database;            /* set by the caller, before the first context is taken in */
    bool lists_instructions;        /* as the database that it came from did */
};

void db_tree_init(struct db_tree *db_tree, struct scopes *scopes);
void db_tree_free(struct db_tree *db_tree);

/* Takes in the contexts that are new since the last call. */
void db_tree_follow(struct db_tree *db_tree, const struct cct *tree);

/* An unknown entry that the stream needs but lacks gets the id after the stream's last. */
void db_tree_finish(struct db_tree *db_tree, const struct cct *tree);

/* Frees `contexts` and `depths`, which only moving values to nodes needs. */
void db_tree_forget_contexts(struct db_tree *db_tree);

/* The nearest context at or above this one that every meta.db lists; the root for idle time.
 * trace.db is written first, and relies on this: a listed context keeps its id in the stream. */
uint32_t metadb_listed_context(const struct cct *tree, uint32_t context);

#endif
