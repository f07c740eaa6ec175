/* The text profiles of TAU and libhpcprobe, profile.NODE.CONTEXT.THREAD: today's and those of
 * HPC++ in 1997. profile.ftab and profile.ctab are looked for beside the profile. */
#ifndef FORMAT_TAU_TAU_H
#define FORMAT_TAU_TAU_H

#include "format/input_format.h"

extern const struct input_format tau_format;

#endif
