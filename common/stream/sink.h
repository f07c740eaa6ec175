/* Where an encoder's bytes go: an output, through zstd if wanted. A failure is kept until
 * sink_check(), so encoders only append. */
#ifndef STREAM_SINK_H
#define STREAM_SINK_H

#include "base/output.h"

struct sink {
    struct buffer bytes; /* append here, and call sink_drain() between records */
    struct output output;
    struct ZSTD_CCtx_s *zstd;
    bool has_failed;
    struct error error;
};

bool sink_open(struct sink *sink, const char *path, bool compresses, struct error *error);
void sink_drain(struct sink *sink);
void sink_flush(struct sink *sink);
bool sink_check(const struct sink *sink, struct error *error);

/* Each releases the sink, whatever the result. */
bool sink_commit(struct sink *sink, struct error *error);
void sink_abandon(struct sink *sink);

#endif
