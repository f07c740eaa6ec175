/* Reads files, or the profiles of a database, side by side, and hands the profiles over in order.
 */
#ifndef READ_INTAKE_H
#define READ_INTAKE_H

#include "read/input.h"
#include "stream/reader.h"

struct intake_options {
    unsigned jobs;
    const char *group;           /* or NULL */
    struct string_list programs; /* if there are any, other programs' profiles are left out */
    bool skips_damaged, merges;
    /* Where the binaries of perf's recordings are, as for hpc-overlay. */
    struct string_list directories, replacements;
    bool is_foreign;
};

/* The stages of the stream that the inputs give. Only measurements alone can be left unmerged. */
unsigned intake_stages(const struct inputs *inputs, const struct intake_options *options);

/* When `visit` runs, the dataset holds that profile's tree. Each damaged file or profile gets a
 * message of its own; unless such are skipped, no later profile is visited and the whole fails. The
 * files must have been selected for the share; of a database, shard I of N has every Nth profile.
 */
bool intake_run(const struct inputs *inputs, const struct intake_options *options,
                const struct measurement *share, struct dataset *dataset, profile_visitor *visit,
                void *argument, struct error *error);

/* The options of hpc-read that every command which loads a measurement takes too. */
struct read_options {
    struct flag_set flags;
    struct intake_options intake;
    struct string_list lists;
    const char *shard, *block, *run;
    struct measurement share; /* what `shard` or `block` says */
};

void read_options_init(struct read_options *options);

#endif
