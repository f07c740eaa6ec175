/* A stream's tree as the nodes of a profile, which know only modules and addresses; private
 * to the hpcrun codec. The struct owns its parts and must not move. */
#ifndef FORMAT_HPCRUN_NODES_H
#define FORMAT_HPCRUN_NODES_H

#include "cct/cct.h"
#include "cct/profile.h"

struct hpcrun_nodes {
    /* A scope has the address as the file stores it, and its module is an id of the load map: the
     * table's names are the load map and nothing else. */
    struct scopes scopes;
    struct cct tree;
    struct names frame_names; /* those beyond the load map */
    bool is_sparse;
};

/* Makes the nodes that the profile's values need, and moves the values there. */
void hpcrun_nodes_make(struct hpcrun_nodes *nodes, const struct cct *tree, struct profile *profile,
                       bool is_sparse);
void hpcrun_nodes_free(struct hpcrun_nodes *nodes);

#endif
