/* The options of hpc-overlay that every command which loads a measurement takes too. */
#ifndef OVERLAY_OVERLAY_OPTIONS_H
#define OVERLAY_OVERLAY_OPTIONS_H

#include "base/options.h"
#include "structure/resolver.h"

struct overlay_options {
    struct resolver_options resolver;
    int runtime; /* an enum runtime */
};

extern struct overlay_options overlay_options;
extern struct flag_set overlay_flags;

#endif
