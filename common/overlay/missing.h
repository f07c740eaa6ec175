/* Adds up the cost in modules that have neither a structure file nor a binary, to tell the user
 * what finding each would gain. A zeroed tally is empty. */
#ifndef OVERLAY_MISSING_H
#define OVERLAY_MISSING_H

#include "base/id_map.h"
#include "stream/dataset.h"

struct missing_modules {
    ARRAY(uint32_t) names;
    ARRAY(uint32_t) numbers; /* by the id of the name: one more than the place in `names`, or 0 */
    struct id_map positions; /* from number and metric to one more than the place in `costs` */
    ARRAY(double) costs;
    ARRAY(double) totals; /* by metric */
};

void missing_modules_add(struct missing_modules *missing, uint32_t name);

/* For every profile, while its values are on the dataset's tree. */
void missing_modules_count(struct missing_modules *missing, const struct dataset *dataset,
                           const struct profile *profile);

/* One warning for each module, with the metric of which it holds the greatest share. */
void missing_modules_warn(const struct missing_modules *missing, const struct dataset *dataset);
void missing_modules_free(struct missing_modules *missing);

#endif
