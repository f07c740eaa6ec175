/* The options of hpc-emitxml that hpc-prof takes too. */
#ifndef FORMAT_EXPERIMENT_XML_OPTIONS_H
#define FORMAT_EXPERIMENT_XML_OPTIONS_H

#include "base/options.h"
#include "format/experiment/experiment.h"

extern struct experiment_options emitxml_options;
extern struct flag_set emitxml_flags;

#endif
