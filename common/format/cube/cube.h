/* Reads the .cubex profiles of Score-P and Scalasca: a tar file with anchor.xml, which defines the
 * metrics, call paths and threads, and an index and a data file for each metric. */
#ifndef FORMAT_CUBE_CUBE_H
#define FORMAT_CUBE_CUBE_H

#include "format/input_format.h"

extern const struct input_format cube_format;

#endif
