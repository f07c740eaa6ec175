/* Checks an archive's files before libotf2 reads them. The library takes a file that was cut for a
 * whole one, and goes on into whatever its buffer held before. Errors name the file. */
#ifndef FORMAT_OTF2_LIBRARY_FILE_CHECKS_H
#define FORMAT_OTF2_LIBRARY_FILE_CHECKS_H

#include "base/error.h"

#include <stdint.h>

bool otf2_check_anchor(const char *path, struct error *error);
bool otf2_check_definitions(const char *path, uint64_t chunk_size, bool is_global,
                            struct error *error);

/* Gives the number of events that the file says it has. */
bool otf2_check_events(const char *path, uint64_t chunk_size, uint64_t *count, struct error *error);

#endif
