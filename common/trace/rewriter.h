/* Rewrites the traces of a stream's profiles for a database, on worker threads, and hands the
 * profiles on in their order. It borrows the tree, and adds a context if a record needs one. */
#ifndef TRACE_REWRITER_H
#define TRACE_REWRITER_H

#include "stream/reader.h"

enum trace_format {
    TRACE_FORMAT_HPCTRACE,
    TRACE_FORMAT_TRACEDB,
};

struct rewrite_request {
    const char *directory;
    enum trace_format format;
    unsigned jobs;
    struct cct *tree;
    profile_visitor *pass_on; /* gets each profile with its new links and bounds */
    void *argument;
};

struct rewriter;

struct rewriter *rewriter_open(const struct rewrite_request *request, struct error *error);

/* A profile_visitor. It takes the profile's contents, and leaves others to be cleared. */
bool rewriter_add(struct profile *profile, void *rewriter, struct error *error);

/* Hands on the last profiles. Only now does any output appear. */
bool rewriter_commit(struct rewriter *rewriter, struct error *error);

void rewriter_close(struct rewriter *rewriter);

#endif
