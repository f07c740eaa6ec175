/* Between the reader and its two encodings; private to common/stream. The functions here hold the
 * rules that do not depend on the encoding. */
#ifndef STREAM_DECODER_H
#define STREAM_DECODER_H

#include "stream/reader.h"
#include "stream/source.h"

/* An encoding's own state starts with this. */
struct decoder {
    const struct decoding *decoding;
    struct source *source;
    struct dataset *dataset;
    uint64_t place; /* the block or line being read */
    unsigned version, stages;
    bool is_shard;
    bool takes_summaries;
    bool has_new_scopes;  /* none can equal another, or one that the dataset has */
    bool keeps_numbering; /* contexts are appended as they come, not merged */
};

/* One state serves one stream. begin() reads the header and sets `version` and `stages`. */
struct decoding {
    size_t state_size;
    const char *place_name;
    bool (*begin)(struct decoder *, struct error *);
    enum stream_event (*next)(struct decoder *, struct profile *, struct error *);
    void (*finish)(struct decoder *);
};

extern const struct decoding binary_decoding, json_decoding;

static inline bool decoder_fail_cut_short(struct error *error) {
    return fail(error, "the stream is cut short: it has no end record");
}

bool decoder_set_version(struct decoder *decoder, uint64_t version, struct error *error);

/* Frees the measurement's strings. */
bool decoder_add_measurement(struct decoder *decoder, struct measurement *measurement,
                             struct error *error);

/* A clock that the dataset has in another unit joins that metric, so that no report shows only a
 * part of it. Its values must then be multiplied by *factor, which is otherwise 1. */
bool decoder_add_metric(struct decoder *decoder, const struct metric *metric, uint32_t *id,
                        double *factor, struct error *error);

/* Fails for statistics of such a metric, which are not converted. */
bool decoder_check_unconverted(const struct decoder *decoder, uint32_t metric, double factor,
                               struct error *error);

bool decoder_add_scope(struct decoder *decoder, struct scope scope, uint32_t *id,
                       struct error *error);

/* Called at a context with id 1 in an unmerged stream. */
void decoder_restart_numbering(struct decoder *decoder);

static inline uint32_t decoder_add_context(struct decoder *decoder, uint32_t parent,
                                           uint32_t scope) {
    struct cct *tree = &decoder->dataset->tree;
    return decoder->keeps_numbering ? cct_append(tree, parent, scope)
                                    : cct_child(tree, parent, scope);
}

/* Of an accumulator with one value or none, only count and sum need be set. */
bool decoder_add_summary(struct decoder *decoder, uint32_t context, uint32_t metric,
                         struct accumulator parts[SUMMARY_PARTS], struct error *error);

bool decoder_add_population(struct decoder *decoder, uint32_t metric,
                            const struct population *population, struct error *error);

#endif
