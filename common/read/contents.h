/* The bytes that a codec gets for a file: the file's own, or what they unpack to if they are
 * gzipped. */
#ifndef READ_CONTENTS_H
#define READ_CONTENTS_H

#include "base/buffer.h"
#include "format/input_format.h"

#define UNKNOWN_FORMAT "not a profile in any known format"

struct contents_request {
    const char *path;                  /* "-" is standard input */
    const struct input_format *format; /* what the name tells, or NULL */
    /* Without a format, a large file is read on only if this accepts its start. */
    bool (*may_be_profile)(struct bytes start);
};

/* Replaces the buffer's contents. Of a pipe with a recording of perf it reads only the start, and
 * `*rest` is then a descriptor for the caller to close; otherwise -1. Errors name the file. */
bool contents_read(const struct contents_request *request, struct buffer *contents, int *rest,
                   struct error *error);

#endif
