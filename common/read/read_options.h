/* The options of hpc-read that every command which loads a measurement takes too. */
#ifndef READ_READ_OPTIONS_H
#define READ_READ_OPTIONS_H

#include "read/intake.h"

struct read_options {
    struct intake_options intake;
    struct string_list lists;
    const char *shard, *block, *run;
    struct measurement share; /* what `shard` or `block` says */
};

extern struct read_options read_options;
extern struct flag_set read_flags;

#endif
