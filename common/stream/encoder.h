/* Between the writer and its two encodings; private to common/stream. */
#ifndef STREAM_ENCODER_H
#define STREAM_ENCODER_H

#include "stream/dataset.h"
#include "stream/sink.h"

/* An encoding's own state starts with this. */
struct encoder {
    const struct encoding *encoding;
    struct sink *sink;
    const struct dataset *dataset;
    const struct cct *tree;
    unsigned stages;
    const struct metrics *metrics;
};

/* One state serves one stream, from begin() to finish(). */
struct encoding {
    size_t state_size;
    void (*begin)(struct encoder *);
    void (*title)(struct encoder *, const char *);
    void (*measurement)(struct encoder *, const struct measurement *);
    void (*metric)(struct encoder *, const struct metric *);
    void (*contexts)(struct encoder *, uint32_t first); /* to the end of the tree */
    void (*profile)(struct encoder *, const struct profile *);
    bool (*summaries)(struct encoder *, const uint32_t *row_order, struct error *);
    void (*end)(struct encoder *);
    void (*finish)(struct encoder *);
};

extern const struct encoding binary_encoding, json_encoding;

#endif
