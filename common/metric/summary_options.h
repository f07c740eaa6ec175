/* The options of hpc-summarize that the commands which load a measurement take too. */
#ifndef METRIC_SUMMARY_OPTIONS_H
#define METRIC_SUMMARY_OPTIONS_H

#include "base/options.h"

extern struct string_list derive_formulas; /* each is NAME=FORMULA */
extern struct flag_set derive_flags;

#define DROP_PROFILES_FLAG(target)                                                                 \
    { 0, "drop-profiles", NULL, FLAG_SWITCH, (target), "keep only the tree and its summaries" }

#endif
