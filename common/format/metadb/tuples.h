/* The identifier tuples of profile.db, with logical ids given in order of first sight. A sum of
 * threads is SUMMARY with their number, or 0 if that is unknown. A zeroed table is empty; it owns
 * its parts. */
#ifndef FORMAT_METADB_TUPLES_H
#define FORMAT_METADB_TUPLES_H

#include "base/buffer.h"
#include "base/id_map.h"
#include "cct/profile.h"

struct db_tuples {
    struct buffer section;
    ARRAY(size_t) offsets; /* in the section, by profile */
    struct id_map numbers; /* logical id + 1, by the hash of a series and a physical id */
    struct id_map counts;  /* of the logical ids in a series */
};

bool db_tuples_add(struct db_tuples *tuples, const struct profile *profile, struct error *error);
void db_tuples_free(struct db_tuples *tuples);

#endif
