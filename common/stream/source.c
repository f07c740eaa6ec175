#include "stream/source.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

enum {
    CHUNK_SIZE = 256 * 1024
};

bool source_open(struct source *source, const char *path, struct error *error) {
    *source = (struct source){.descriptor = STDIN_FILENO};
    if (strcmp(path, "-") != 0)
        source->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    else if (isatty(STDIN_FILENO))
        return fail(error, "it is a terminal; name a stream, or pipe one in");
    return source->descriptor >= 0 || fail_errno(error, "cannot open");
}

void source_open_bytes(struct source *source, struct bytes bytes) {
    *source = (struct source){.descriptor = -1};
    buffer_add(&source->raw.bytes, bytes.data, bytes.size);
}

void source_close(struct source *source) {
    if (source->descriptor > STDIN_FILENO)
        close(source->descriptor);
    array_free(&source->raw.bytes);
    array_free(&source->decompressed.bytes);
    ZSTD_freeDCtx(source->zstd);
    *source = (struct source){.descriptor = -1};
}

static struct bytes window_rest(struct window *window) {
    array_reserve(&window->bytes, 1);
    return (struct bytes){window->bytes.items + window->consumed,
                          window->bytes.count - window->consumed};
}

static uint8_t *window_make_room(struct window *window) {
    struct bytes rest = window_rest(window);
    if (window->consumed)
        memmove(window->bytes.items, rest.data, rest.size);
    window->bytes.count = rest.size;
    window->consumed = 0;
    array_reserve(&window->bytes, rest.size + CHUNK_SIZE);
    return window->bytes.items + rest.size;
}

static bool fill_raw(struct source *source, size_t wanted, struct error *error) {
    while (source->descriptor >= 0 && window_rest(&source->raw).size < wanted) {
        ssize_t got = read(source->descriptor, window_make_room(&source->raw), CHUNK_SIZE);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return fail_errno(error, "cannot read");
        source->raw.bytes.count += got < 0 ? 0 : (size_t)got;
    }
    return true;
}

static bool starts_frame(struct bytes bytes) {
    uint32_t magic = bytes.size >= 4 ? load_le32(bytes.data) : 0;
    return magic == ZSTD_MAGICNUMBER ||
           (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

static bool fill_decompressed(struct source *source, size_t wanted, struct error *error) {
    while (window_rest(&source->decompressed).size < wanted) {
        if (!fill_raw(source, 4, error))
            return false;
        struct bytes raw = window_rest(&source->raw);
        if (!source->is_within_frame && !starts_frame(raw))
            break;
        ZSTD_inBuffer in = {raw.data, raw.size, 0};
        ZSTD_outBuffer out = {window_make_room(&source->decompressed), CHUNK_SIZE, 0};
        size_t hint = ZSTD_decompressStream(source->zstd, &out, &in);
        if (ZSTD_isError(hint))
            return fail(error, "damaged zstd data: %s", ZSTD_getErrorName(hint));
        if (hint && in.pos == 0 && out.pos == 0)
            return fail(error, "the compressed stream is cut short");
        source->is_within_frame = hint != 0;
        source->raw.consumed += in.pos;
        source->decompressed.bytes.count += out.pos;
    }
    return true;
}

bool source_peek(struct source *source, size_t wanted, struct bytes *bytes, struct error *error) {
    bool done = source->is_compressed ? fill_decompressed(source, wanted, error)
                                      : fill_raw(source, wanted, error);
    *bytes = window_rest(source->is_compressed ? &source->decompressed : &source->raw);
    return done;
}

bool source_detect(struct source *source, struct error *error) {
    if (!source->is_compressed) {
        if (!fill_raw(source, 4, error))
            return false;
        if (!starts_frame(window_rest(&source->raw)))
            return true;
        if (!source->zstd && !(source->zstd = ZSTD_createDCtx()))
            return fail(error, "out of memory");
        /* zstd --long=31 asks for more than the library allows by default. */
        ZSTD_DCtx_setParameter(source->zstd, ZSTD_d_windowLogMax,
                               ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    }
    if (!fill_decompressed(source, 1, error))
        return false;
    source->is_compressed = window_rest(&source->decompressed).size > 0;
    return true;
}
