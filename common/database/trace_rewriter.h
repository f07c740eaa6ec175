/* Rewrites the traces of a stream's profiles for a database, on worker threads, and hands the
 * profiles on in their order. It borrows the workers and the tree, and adds a context if a record
 * needs one. */
#ifndef DATABASE_TRACE_REWRITER_H
#define DATABASE_TRACE_REWRITER_H

#include "format/metadb/tracedb.h"
#include "stream/reader.h"

enum trace_format {
    TRACE_FORMAT_HPCTRACE,
    TRACE_FORMAT_TRACEDB,
};

typedef bool trace_line_visitor(struct bytes line, void *argument, struct error *error);

struct rewrite_request {
    const char *directory; /* or NULL, to make no files of its own */
    enum trace_format format;
    struct workers *workers;
    struct cct *tree;
    struct tracedb *tracedb;       /* without a directory: where the lines go, or NULL */
    trace_line_visitor *take_line; /* gets each profile's line before `pass_on`; or NULL */
    profile_visitor *pass_on;      /* gets each profile with its new links and bounds */
    void *argument;
    bool is_quiet; /* no warnings, as for a second reading */
};

/* Reads the rest of the stream, and calls the visitors on any thread, one at a time. Only at its
 * end does any file appear. */
bool traces_rewrite(struct stream_reader *reader, const struct rewrite_request *request,
                    struct error *error);

#endif
