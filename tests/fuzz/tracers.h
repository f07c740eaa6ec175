/* For the formats that are read in pieces: whatever a codec accepts must be fit for a stream. */
#ifndef TESTS_FUZZ_TRACERS_H
#define TESTS_FUZZ_TRACERS_H

#include "profiles.h"

/* Small pieces, each in an allocation of its own, so that tokens are split and none outlives its
 * piece. */
struct small_pieces {
    struct input_pieces pieces;
    struct cursor rest;
    uint8_t *copy;
};

static inline bool next_small_piece(struct input_pieces *pieces, struct bytes *piece,
                                    struct error *error) {
    const size_t most = 97;
    struct small_pieces *own = (struct small_pieces *)pieces;
    (void)error;
    *piece = cursor_take(&own->rest, MIN(cursor_left(&own->rest), most), 1);
    free(own->copy);
    piece->data = own->copy = piece->size ? copy_exactly(*piece) : NULL;
    return true;
}

/* Decodes each part in turn. With a path, it is also saved there. */
static inline void fuzz_tracer(const struct input_format *format, struct bytes input,
                               const char *path) {
    struct decoded decoded;
    struct dataset dataset;
    struct import import = {0};
    struct error error;
    decoded_init(&decoded);
    dataset_init(&dataset);
    struct stream_writer *writer = start_copy(&dataset, STAGE_READ, false);
    while (input.size) {
        struct bytes contents = take_part(&input);
        struct small_pieces pieces = {{next_small_piece, path ? save(path, contents) : NULL},
                                      .rest = cursor_over(contents)};
        format->recognizes(contents);
        decoded_clear(&decoded);
        if (format->decode_pieces(&decoded, &pieces.pieces, &error))
            write_decoded(&decoded, &import, &dataset, writer);
        free(pieces.copy);
    }
    check_copy(writer);
    import_free(&import);
    dataset_free(&dataset);
    decoded_free(&decoded);
}

#endif
