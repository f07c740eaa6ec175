/* For the formats of hpc-read: whatever a codec accepts must be fit for a stream. */
#ifndef TESTS_FUZZ_PROFILES_H
#define TESTS_FUZZ_PROFILES_H

#include "streams.h"

#include "base/file.h"
#include "read/import.h"
#include "read/input.h"

static inline void write_decoded(struct decoded *decoded, struct import *import,
                                 struct dataset *dataset, struct stream_writer *writer) {
    struct error error;
    for (size_t i = 0; i < decoded->profile_count; i++) {
        struct profile *profile = &decoded->profiles.items[i];
        if (import_profile(import, decoded, profile, dataset, &error))
            CHECK(stream_writer_profile(writer, profile, &error));
    }
}

/* A part may start with "@NAME" on a line, as codecs take facts from the name. That then lies in a
 * directory which does not exist, so that no name leads to a real file. The caller frees the path.
 */
static inline char *take_path(struct bytes *part, const struct input_format *format) {
    const uint8_t *end = bytes_start_with(*part, "@") ? memchr(part->data, '\n', part->size) : NULL;
    if (!end)
        return copy_string("./profile.1.0.2");
    int length = (int)(end - part->data);
    char *path = format_string("absent/%.*s", length - 1, part->data + 1);
    *part = (struct bytes){end + 1, part->size - (size_t)length - 1};
    if (format->claims_name)
        format->claims_name(path_base(path), &(struct input_order){0});
    return path;
}

static inline bool decode(const struct input_format *format, struct decoded *decoded,
                          const char *path, struct bytes contents) {
    struct error error;
    if (contents.size == 0)
        return false;
    uint8_t *copy = copy_exactly(contents);
    contents.data = copy;
    format->recognizes(contents);
    bool is_sound = format->decode(decoded, path, contents, &error);
    free(copy);
    return is_sound;
}

/* Decodes each part in turn, as a file of one run, since codecs keep state between files. */
static inline void fuzz_profiles(const struct input_format *format, struct bytes input) {
    struct decoded decoded;
    struct dataset dataset;
    struct import import = {.group = input.size % 2 ? "group" : NULL};
    decoded_init(&decoded);
    dataset_init(&dataset);
    struct stream_writer *writer = start_copy(&dataset, STAGE_READ, false);
    char *last_sound = NULL; /* the path of the part before, if it was decoded */
    while (input.size) {
        struct bytes contents = take_part(&input);
        char *path = take_path(&contents, format);
        if (!last_sound || !format->join || format->join(last_sound, path) == INPUT_APART) {
            if (last_sound)
                write_decoded(&decoded, &import, &dataset, writer);
            decoded_clear(&decoded);
        }
        replace_string(&last_sound,
                       decode(format, &decoded, path, contents) ? copy_string(path) : NULL);
        free(path);
    }
    if (last_sound)
        write_decoded(&decoded, &import, &dataset, writer);
    check_copy(writer);
    free(last_sound);
    import_free(&import);
    dataset_free(&dataset);
    decoded_free(&decoded);
}

#endif
