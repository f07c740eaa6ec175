#include "stream/sink.h"

#include <zstd.h>

enum {
    DRAIN_SIZE = 128 * 1024
};

bool sink_open(struct sink *sink, const char *path, bool compresses, struct error *error) {
    *sink = (struct sink){0};
    if (!output_open(&sink->output, path, error))
        return false;
    if (!compresses)
        return true;
    sink->zstd = ZSTD_createCCtx();
    if (!sink->zstd) {
        sink_abandon(sink);
        return fail(error, "out of memory");
    }
    ZSTD_CCtx_setParameter(sink->zstd, ZSTD_c_checksumFlag, 1);
    return true;
}

static bool compress(struct sink *sink, ZSTD_EndDirective directive) {
    ZSTD_inBuffer in = {sink->bytes.items, sink->bytes.count, 0};
    struct buffer *pending = &sink->output.pending;
    size_t unflushed;
    do {
        array_reserve(pending, pending->count + ZSTD_CStreamOutSize());
        ZSTD_outBuffer out = {pending->items, pending->capacity, pending->count};
        unflushed = ZSTD_compressStream2(sink->zstd, &out, &in, directive);
        if (ZSTD_isError(unflushed))
            return fail(&sink->error, "%s: %s", sink->output.path, ZSTD_getErrorName(unflushed));
        pending->count = out.pos;
    } while (in.pos < in.size || (directive == ZSTD_e_end && unflushed));
    return output_drain(&sink->output, &sink->error);
}

static void pass_on(struct sink *sink, ZSTD_EndDirective directive) {
    if (!sink->has_failed)
        sink->has_failed =
            sink->zstd ? !compress(sink, directive)
                       : !output_write(&sink->output, buffer_bytes(&sink->bytes), &sink->error);
    sink->bytes.count = 0;
}

void sink_flush(struct sink *sink) {
    pass_on(sink, ZSTD_e_continue);
}

void sink_drain(struct sink *sink) {
    if (sink->bytes.count >= DRAIN_SIZE)
        sink_flush(sink);
}

bool sink_check(const struct sink *sink, struct error *error) {
    if (sink->has_failed)
        *error = sink->error;
    return !sink->has_failed;
}

bool sink_commit(struct sink *sink, struct error *error) {
    pass_on(sink, ZSTD_e_end);
    bool done = sink_check(sink, error) && output_commit(&sink->output, error);
    sink_abandon(sink);
    return done;
}

void sink_abandon(struct sink *sink) {
    output_abandon(&sink->output);
    array_free(&sink->bytes);
    ZSTD_freeCCtx(sink->zstd);
    sink->zstd = NULL;
}
