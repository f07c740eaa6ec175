/* Tells what an input is by its first bytes. Those of a pipe stay in it. */
#ifndef DRIVER_PEEK_H
#define DRIVER_PEEK_H

#include <stdbool.h>

enum input_kind {
    INPUT_UNKNOWN, /* missing, empty, or not to be looked at: a terminal or a named pipe */
    INPUT_STREAM,
    INPUT_MEASUREMENT, /* all else, which is for hpc-read to judge */
};

enum input_kind input_kind(const char *path);

/* False for a pipe, "-" and a device. */
bool input_is_on_disk(const char *path);

/* True for a directory too, since its files have not been looked at. */
bool input_may_be_hpcrun(const char *path);

#endif
