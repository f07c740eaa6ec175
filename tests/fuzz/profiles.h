/* For the formats of hpc-read: whatever a codec accepts must be fit for a stream. */
#ifndef TESTS_FUZZ_PROFILES_H
#define TESTS_FUZZ_PROFILES_H

#include "streams.h"

#include "format/import.h"
#include "format/input.h"

static inline void write_decoded(struct decoded *decoded, struct import *import,
                                 struct dataset *dataset, struct stream_writer *writer) {
    struct error error;
    for (size_t i = 0; i < decoded->profile_count; i++) {
        struct profile *profile = &decoded->profiles.items[i];
        if (import_profile(import, decoded, profile, dataset, &error))
            CHECK(stream_writer_profile(writer, profile, &error));
    }
}

/* Decodes each part in turn, as a file of one run, since codecs keep state between files. */
static inline void fuzz_profiles(const struct input_format *format, const char *path,
                                 struct bytes input) {
    struct decoded decoded;
    struct dataset dataset;
    struct import import = {.group = input.size % 2 ? "group" : NULL};
    struct error error;
    decoded_init(&decoded);
    dataset_init(&dataset);
    struct stream_writer *writer = start_copy(&dataset, STAGE_READ, false);
    while (input.size) {
        struct bytes contents = take_part(&input);
        uint8_t *copy = copy_exactly(contents);
        contents.data = copy;
        decoded_clear(&decoded);
        if (contents.size) {
            format->recognizes(contents);
            if (format->decode(&decoded, path, contents, &error))
                write_decoded(&decoded, &import, &dataset, writer);
        }
        free(copy);
    }
    check_copy(writer);
    import_free(&import);
    dataset_free(&dataset);
    decoded_free(&decoded);
}

#endif
