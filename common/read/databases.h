/* Recognizes finished databases, and hands their profiles over in order. */
#ifndef READ_DATABASES_H
#define READ_DATABASES_H

#include "format/database_format.h"
#include "read/intake.h"

/* The format of the database that a directory is, or NULL. */
const struct database_format *database_format_of_directory(const char *path);

/* The format of the database whose main file a regular file is, or NULL. */
const struct database_format *database_format_of_file(const char *path);

/* The counterpart of intake_run() for `inputs->databases`. The dataset's tree only grows, and holds
 * all of a database before its first profile is visited. Shard I of N has every Nth profile. */
bool databases_read(const struct inputs *inputs, const struct intake_options *options,
                    const struct measurement *share, struct dataset *dataset,
                    profile_visitor *visit, void *argument, struct error *error);

#endif
