/* Keeps every output off the process's inputs, and out of measurements, where it would be read as
 * part of the run the next time. Links are seen through. Safe from several threads. */
#ifndef BASE_OUTPUT_GUARD_H
#define BASE_OUTPUT_GUARD_H

#include "base/error.h"

/* A file or directory that is read. This only notes the path; standard input always counts. */
void output_guard_add_input(const char *path);

/* The real path of a file that a stream's profile came from, or of its trace. That is learnt only
 * after the output has been opened, so output_guard_check_origins() is for its commit. It
 * takes the real path of a file that exists, and also refuses a new profile beside the origins. */
void output_guard_add_origin(const char *path);
bool output_guard_check_origins(const char *path, struct error *error);

/* Fails if the path, which need not exist, is an input or lies in one or in a measurement. */
bool output_guard_check(const char *path, struct error *error);

/* Fails if the directory holds an input, at any depth. */
bool output_guard_check_removal(const char *directory, struct error *error);

/* Whether hpcrun wrote it. A profile that was copied into a working directory does not make that a
 * measurement. */
bool directory_is_measurement(const char *directory);

#endif
