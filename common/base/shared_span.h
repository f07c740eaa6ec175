/* One process's span of a file that processes on several nodes write at the same time.
 *
 * An NFS client caches pages, and may send a whole page back for a change of one byte. So no page
 * may have two writers: a process writes only the pages that lie wholly in its span. It keeps the
 * bytes before and after those, its edges, for one process to write once all have closed the file.
 */
#ifndef BASE_SHARED_SPAN_H
#define BASE_SHARED_SPAN_H

#include "base/chunk_writer.h"

struct span {
    uint64_t start, end;
};

/* It owns its parts, borrows the workers and must not move. A zeroed one may be freed. */
struct shared_span {
    struct span span;
    uint64_t position;
    struct output output;
    struct chunk_writer writer;
    struct buffer edges;
};

/* The file must exist, unless the span has no whole page. */
bool shared_span_open(struct shared_span *shared, const char *path, struct span span,
                      struct workers *workers, struct error *error);

bool shared_span_append(struct shared_span *shared, struct bytes bytes, struct error *error);

/* Fails unless the span is exactly full. The pages are then on the server, and `edges` is whole. */
bool shared_span_close(struct shared_span *shared, struct error *error);
void shared_span_free(struct shared_span *shared);

/* For the process that completes the file. It must have opened it after the others closed it. */
bool span_write_edges(struct span span, struct bytes edges, const struct output *output,
                      struct error *error);

#endif
