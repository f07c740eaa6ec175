/* The bytes that a codec gets for a file: the file's own, or what they unpack to if they are
 * gzipped. A reader borrows the path and the buffer, and must not move. */
#ifndef READ_CONTENTS_H
#define READ_CONTENTS_H

#include "base/buffer.h"
#include "format/input_format.h"

#include <zlib.h>

#define UNKNOWN_FORMAT "not a profile in any known format"

struct contents_reader {
    struct input_pieces pieces; /* the first piece is what the buffer holds by then */
    struct buffer *contents;
    int descriptor;
    size_t size; /* of a regular file, else 0 */
    bool is_at_end, has_given_start;

    bool is_gzipped;
    z_stream stream;
    int status;
    struct buffer packed;
};

/* Replaces the buffer's contents with the start of a file, which is enough to tell a format that is
 * read in pieces. "-" is standard input. Close the reader in any case. Errors lack the name. */
bool contents_open(struct contents_reader *reader, const char *path, struct buffer *contents,
                   struct error *error);

/* Appends all the rest. A large file is read on only if `may_be_profile`, unless that is NULL,
 * accepts its first megabytes, which may end anywhere. */
bool contents_read_rest(struct contents_reader *reader, bool (*may_be_profile)(struct bytes start),
                        struct error *error);

void contents_close(struct contents_reader *reader);

#endif
