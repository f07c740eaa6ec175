/* The options of hpc-summarize that the commands which load a measurement take too. */
#ifndef METRIC_SUMMARY_OPTIONS_H
#define METRIC_SUMMARY_OPTIONS_H

#include "base/options.h"

struct summary_options {
    struct flag_set flags;
    struct string_list formulas; /* each is NAME=FORMULA */
};

void summary_options_init(struct summary_options *options);

#define DROP_PROFILES_FLAG(target)                                                                 \
    { 0, "drop-profiles", NULL, FLAG_SWITCH, (target), "keep only the tree and its summaries" }

#endif
