/* The .hpcrun profile of HPCToolkit, in every dialect from 02.00 to 04.00. */
#ifndef FORMAT_HPCRUN_H
#define FORMAT_HPCRUN_H

#include "format/input.h"

#define HPCRUN_MAGIC "HPCRUN-profile____"

extern const struct input_format hpcrun_format;

#endif
