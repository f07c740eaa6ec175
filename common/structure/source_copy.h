/* Copies of source files inside a database, where viewers look for them. */
#ifndef STRUCTURE_SOURCE_COPY_H
#define STRUCTURE_SOURCE_COPY_H

#include "base/error.h"

/* Copies the file that a scope names to DIRECTORY/src/ + its real absolute path, and sets *copied
 * to "src/...", valid text that the caller frees. *copied is NULL, which is no failure, unless the
 * name is that of a readable regular file; invented names such as "[libc.so]" never are. No copy
 * lands outside the directory: a link in its way is an error. Safe from several threads. */
bool source_copy(const char *database_directory, const char *file_name, char **copied,
                 struct error *error);

#endif
