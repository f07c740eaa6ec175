/* The .hpcrun profile of HPCToolkit, in every dialect from 02.00 to 04.00, and the flat
 * profile of hpcrun-flat. */
#ifndef FORMAT_HPCRUN_HPCRUN_H
#define FORMAT_HPCRUN_HPCRUN_H

#include "format/input_format.h"

extern const struct input_format hpcrun_format, hpcrun_flat_format;

#endif
