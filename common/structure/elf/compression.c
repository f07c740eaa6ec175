#include "structure/elf/compression.h"

#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>

enum {
    MOST_XZ_OUTPUT = 256 << 20, /* a kernel's symbols have up to 20 MB */
    MOST_XZ_MEMORY = 128 << 20, /* xz -9 needs 65 MB */
    METHOD_ZLIB = 1,
    METHOD_ZSTD = 2,
};

bool xz_decompress(struct bytes packed, struct buffer *plain, struct error *error) {
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret status = lzma_stream_decoder(&stream, MOST_XZ_MEMORY, LZMA_CONCATENATED);
    stream.next_in = packed.data;
    stream.avail_in = packed.size;
    while (status == LZMA_OK && plain->count < MOST_XZ_OUTPUT) {
        stream.avail_out = 1 << 20;
        stream.next_out = buffer_claim(plain, stream.avail_out);
        status = lzma_code(&stream, LZMA_FINISH);
        plain->count -= stream.avail_out;
    }
    lzma_end(&stream);
    if (status == LZMA_OK)
        return fail(error, "it holds more than %d MB of text", MOST_XZ_OUTPUT >> 20);
    return status == LZMA_STREAM_END || fail(error, "its compressed data is damaged or cut short");
}

static bool inflate_whole(struct bytes packed, uint8_t *plain, size_t size) {
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    bool done = decompressor && libdeflate_zlib_decompress(decompressor, packed.data, packed.size,
                                                           plain, size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(decompressor);
    return done;
}

uint8_t *section_decompress(struct bytes packed, uint32_t method, uint64_t size) {
    /* A damaged header can ask for any size, which must not end the process. */
    uint8_t *plain = size < (uint64_t)packed.size << 16 ? malloc(size + 1) : NULL;
    bool done = false;
    if (plain && method == METHOD_ZLIB)
        done = inflate_whole(packed, plain, size);
    else if (plain && method == METHOD_ZSTD)
        done = ZSTD_decompress(plain, size, packed.data, packed.size) == size;
    if (done)
        return plain;
    free(plain);
    return NULL;
}
