/* Carries decoded profiles over into a dataset. Ids are given in order of first use, so the result
 * does not depend on which struct decoded a file happened to go through. A zeroed import is ready;
 * it serves one struct decoded. */
#ifndef READ_IMPORT_H
#define READ_IMPORT_H

#include "format/decoded.h"
#include "stream/dataset.h"

struct import {
    const char *group; /* prefixes the metrics; may be NULL */
    bool merges;       /* into the dataset's tree, in place of replacing it */
    ARRAY(uint32_t) scopes, metrics, contexts;
    ARRAY(uint32_t) touched; /* the contexts of the last profile */
    ARRAY(uint32_t) merged;  /* the ids that cct_merge() gives */
    size_t metrics_clearings;
};

/* Merges the profile's tree into the dataset's, or puts it in its place, and gives the profile the
 * dataset's ids. It uses up the tree of a file with one profile, and may take its scopes out of
 * `decoded`. */
bool import_profile(struct import *import, struct decoded *decoded, struct profile *profile,
                    struct dataset *dataset, struct error *error);

/* Adds a metric to a table, under the prefix of a group unless that is NULL. */
bool import_metric(const char *group, struct metric metric, struct metrics *metrics, uint32_t *id,
                   struct error *error);

void import_free(struct import *import);

#endif
