/* The options of hpc-overlay that every command which loads a measurement takes too. */
#ifndef OVERLAY_OVERLAY_OPTIONS_H
#define OVERLAY_OVERLAY_OPTIONS_H

#include "base/options.h"
#include "structure/resolver.h"

struct overlay_options {
    struct flag_set flags;
    const char *dwarf_size;
    struct resolver_options resolver;
    int runtime; /* an enum runtime */
};

void overlay_options_init(struct overlay_options *options);

#endif
