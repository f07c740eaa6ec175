/* What `nsys export --type sqlite` makes of a report of Nsight Systems. The report itself is in a
 * format that only nsys reads; it is recognized, and refused with that command. */
#ifndef FORMAT_NSYS_NSYS_H
#define FORMAT_NSYS_NSYS_H

#include "format/input_format.h"

extern const struct input_format nsys_format;

#endif
