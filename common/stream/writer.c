#include "stream/writer.h"

#include "base/text.h"
#include "stream/encoder.h"

#include <unistd.h>

struct stream_writer {
    struct sink sink;
    struct encoder model;    /* what each stream's encoder starts from */
    struct encoder *encoder; /* NULL between streams */
    struct sent {
        size_t measurements, metrics, contexts, clearings, profiles;
        bool title;
    } sent;
};

void stream_writer_restart(struct stream_writer *writer, unsigned stages) {
    writer->model.stages = stages;
    writer->encoder = allocate(1, writer->model.encoding->state_size);
    *writer->encoder = writer->model;
    writer->sent = (struct sent){.contexts = 1};
    writer->model.encoding->begin(writer->encoder);
}

struct stream_writer *stream_writer_open(const struct stream_output *output,
                                         const struct dataset *dataset, const struct cct *tree,
                                         unsigned stages, struct error *error) {
    const char *path = output->path ? output->path : "-";
    bool is_terminal = strcmp(path, "-") == 0 && isatty(STDOUT_FILENO);
    bool compresses = output->is_compressed || text_ends_with(path, ".zst");
    if (compresses && is_terminal) {
        error_set(error, "compressed data is not written to a terminal");
        return NULL;
    }
    struct stream_writer *writer = allocate(1, sizeof *writer);
    if (!sink_open(&writer->sink, path, compresses, error)) {
        free(writer);
        return NULL;
    }
    const struct encoding *encoding =
        output->is_json || is_terminal ? &json_encoding : &binary_encoding;
    writer->model =
        (struct encoder){encoding, &writer->sink, dataset, tree, stages, &dataset->metrics};
    stream_writer_restart(writer, stages);
    return writer;
}

void stream_writer_use_metrics(struct stream_writer *writer, const struct metrics *metrics) {
    writer->model.metrics = writer->encoder->metrics = metrics;
}

static void send_definitions(struct stream_writer *writer) {
    struct encoder *encoder = writer->encoder;
    const struct encoding *encoding = encoder->encoding;
    const struct dataset *dataset = encoder->dataset;
    struct sent *sent = &writer->sent;
    for (; sent->measurements < dataset->measurements.count; sent->measurements++)
        encoding->measurement(encoder, &dataset->measurements.items[sent->measurements]);
    if (dataset->title && !sent->title) {
        encoding->title(encoder, dataset->title);
        sent->title = true;
    }
    for (; sent->metrics < metrics_count(encoder->metrics); sent->metrics++)
        encoding->metric(encoder, metrics_get(encoder->metrics, (uint32_t)sent->metrics));
    if (sent->clearings != encoder->tree->clearings)
        sent->contexts = 1;
    sent->clearings = encoder->tree->clearings;
    if (sent->contexts < cct_size(encoder->tree))
        encoding->contexts(encoder, (uint32_t)sent->contexts);
    sent->contexts = cct_size(encoder->tree);
}

bool stream_writer_profile(struct stream_writer *writer, const struct profile *profile,
                           struct error *error) {
    send_definitions(writer);
    writer->encoder->encoding->profile(writer->encoder, profile);
    /* The next filter has work to start on the first profile, such as reading structure files. */
    if (writer->sent.profiles++ == 0)
        sink_flush(&writer->sink);
    sink_drain(&writer->sink);
    return sink_check(&writer->sink, error);
}

bool stream_writer_visitor(struct profile *profile, void *writer, struct error *error) {
    return stream_writer_profile(writer, profile, error);
}

static void release_encoder(struct stream_writer *writer) {
    if (writer->encoder)
        writer->encoder->encoding->finish(writer->encoder);
    free(writer->encoder);
    writer->encoder = NULL;
}

bool stream_writer_end(struct stream_writer *writer, struct error *error) {
    struct encoder *encoder = writer->encoder;
    send_definitions(writer);
    bool done = true;
    if (encoder->stages & STAGE_SUMMARIZE) {
        uint32_t *order = accumulator_table_order(&encoder->dataset->summaries.table);
        done = encoder->encoding->summaries(encoder, order, error);
        free(order);
    }
    if (done)
        encoder->encoding->end(encoder);
    release_encoder(writer);
    return done && sink_check(&writer->sink, error);
}

bool stream_writer_close(struct stream_writer *writer, struct error *error) {
    bool done =
        (!writer->encoder || stream_writer_end(writer, error)) && sink_commit(&writer->sink, error);
    stream_writer_abandon(writer);
    return done;
}

void stream_writer_abandon(struct stream_writer *writer) {
    release_encoder(writer);
    sink_abandon(&writer->sink);
    free(writer);
}
