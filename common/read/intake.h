/* Decodes input files side by side, and hands their profiles over in the order of the list. */
#ifndef READ_INTAKE_H
#define READ_INTAKE_H

#include "read/input.h"
#include "stream/reader.h"

struct intake_options {
    unsigned jobs;
    const char *group;           /* or NULL */
    struct string_list programs; /* if there are any, other programs' profiles are left out */
    bool skips_damaged;
};

/* When `visit` runs, the dataset holds that profile's tree. Each damaged file gets a message of its
 * own; unless such files are skipped, no later profile is visited and the whole fails. */
bool intake_run(const struct inputs *inputs, const struct intake_options *options,
                struct dataset *dataset, profile_visitor *visit, void *argument,
                struct error *error);

#endif
