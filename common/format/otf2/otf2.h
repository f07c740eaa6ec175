/* OTF2 archives, as Score-P and EZTrace write them. event_trace.h tells how they are analysed. */
#ifndef FORMAT_OTF2_OTF2_H
#define FORMAT_OTF2_OTF2_H

#include "format/input_format.h"

#define SCOREP_ANCHOR_NAME "traces.otf2"

extern const struct input_format otf2_format;

#endif
