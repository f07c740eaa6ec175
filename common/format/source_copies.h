/* The copies of source files in a database, which lie at src/ + the absolute path that each file
 * had. `databases` are the real paths of those that a stream was read from (dataset.databases). */
#ifndef FORMAT_SOURCE_COPIES_H
#define FORMAT_SOURCE_COPIES_H

#include "base/buffer.h"
#include "base/string_list.h"

/* The name by which streams know a file that a database lists: "/home/me/a.c" for
 * "src/home/me/a.c" and for "./src/home/me/a.c". Any other name stays as it is. */
const char *source_original_name(const char *listed);

/* The path of the readable regular file that a scope names, which the caller frees; or NULL, as for
 * invented names such as "[libc.so]". A database may come from anyone, so if there are any, only
 * files below their src/ count, and no link or ".." leads out of it. */
char *source_find(const struct string_list *databases, const char *file_name);

/* Replaces `text` by that file's. False if there is none, or it cannot be read. */
bool source_read(const struct string_list *databases, const char *file_name, struct buffer *text);

/* Copies that file into the database `directory`, and sets *copied to "src/...", valid text that
 * the caller frees; or to NULL if there is no such file, which is no failure. No copy lands outside
 * the directory: a link in its way is an error. Safe from several threads. */
bool source_copy_into(const char *directory, const struct string_list *databases,
                      const char *file_name, char **copied, struct error *error);

#endif
