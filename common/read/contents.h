/* The bytes that a codec gets for a file: the file's own, what they unpack to if they are gzipped,
 * or for a recording of perf the text that `perf script` makes of it. */
#ifndef READ_CONTENTS_H
#define READ_CONTENTS_H

#include "base/buffer.h"
#include "format/input_format.h"

/* Replaces the buffer's contents. "-" is standard input. `format` is what the name tells, or NULL.
 * Errors name the file. */
bool contents_read(const char *path, const struct input_format *format, struct buffer *contents,
                   struct decoded *decoded, struct error *error);

#endif
