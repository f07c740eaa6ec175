/* The text profiles of TAU and libhpcprobe, profile.NODE.CONTEXT.THREAD: today's and those of
 * HPC++ in 1997. profile.ftab and profile.ctab are looked for beside the profile. The merged
 * format holds all threads in one file of XML. */
#ifndef FORMAT_TAU_TAU_H
#define FORMAT_TAU_TAU_H

#include "format/input_format.h"

#define TAU_MERGED_NAME "tauprofile.xml"

extern const struct input_format tau_format, tau_merged_format;

/* The function that a timer's name stands for, with the file and line that the name may end in. */
struct scope tau_timer_scope(struct names *names, struct bytes name);

#endif
