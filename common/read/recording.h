/* The recordings of `perf record`. Only perf knows all their features, and has the unwinders and
 * symbols, so it is run to print them. */
#ifndef READ_RECORDING_H
#define READ_RECORDING_H

#include "base/buffer.h"
#include "format/decoded.h"

#define RECORDING_MAGIC "PERFILE2"

/* A file, or the directory that `perf record --threads` writes. */
bool path_is_recording(const char *path);

/* perf.data, perf.data.3, perf.3.data and rank3.perf.data; not perf.data.old. */
bool name_suggests_recording(const char *name);

/* Replaces `text` by the output of `perf script`. Errors do not name the file. */
bool recording_read(const char *path, struct buffer *text, struct decoded *decoded,
                    struct error *error);

#endif
