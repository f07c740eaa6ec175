#include "read/input_decode.h"

#include "base/file.h"
#include "base/lines.h"
#include "base/text.h"
#include "format/perf/perf.h"
#include "read/contents.h"
#include "read/formats.h"
#include "read/runs.h"

enum {
    TRIED_SIZE = 1 << 19
};

static bool is_utf16(struct bytes text) {
    return bytes_start_with(text, "\xff\xfe") || bytes_start_with(text, "\xfe\xff");
}

/* One line shows a format of text, and a log may have such a line by chance. */
static bool most_lines_fit(const struct input_format *format, struct bytes start) {
    start.size = MIN(start.size, TRIED_SIZE);
    struct lines lines = lines_over(start);
    size_t count = 0;
    for (struct bytes line; lines_next(&lines, &line);)
        count++;
    struct decoded trial;
    struct error ignored;
    decoded_init(&trial);
    trial.file_name = "";
    format->decode(&trial, "", start, &ignored);
    bool fit = trial.skipped_lines <= count / 2 + 1;
    decoded_free(&trial);
    return fit;
}

/* A folded stack shows its format only at its end, and may be very deep. */
static bool may_be_profile(struct bytes start) {
    const struct input_format *format = format_by_contents(start, false);
    if (format)
        return (format != &perf_script_format && format != &folded_format) ||
               most_lines_fit(format, start);
    bool is_one_line = !memchr(start.data, '\n', start.size) && !memchr(start.data, 0, start.size);
    return is_utf16(start) || perf_starts_recording(start) ||
           (is_one_line && memchr(start.data, ';', start.size));
}

struct input_decoding {
    const struct input *input;
    const struct path_rules *rules;
    const struct input_format *format; /* NULL if the contents must tell, and for a recording */
    struct buffer *contents;
    struct decoded *decoded;
};

static bool decode_recording(const struct input_decoding *decoding, struct perf_input recording,
                             struct error *error) {
    recording.slices = &decoding->input->parts;
    recording.rules = decoding->rules;
    return perf_recording_decode(decoding->decoded, &recording, error);
}

static bool decode_whole(struct input_decoding *decoding, const char *path, struct error *error) {
    struct bytes bytes = buffer_bytes(decoding->contents);
    if (bytes.size == 0)
        return fail(error, "the file is empty");
    if (is_utf16(bytes))
        return fail(error, "this is UTF-16 text; convert it to UTF-8");
    return decoding->format ? decoding->format->decode(decoding->decoded, path, bytes, error)
                            : fail(error, UNKNOWN_FORMAT);
}

static const struct input_format *format_in_pieces(struct bytes start) {
    for (size_t i = 0; input_formats[i]; i++) {
        if (input_formats[i]->decode_pieces && input_formats[i]->recognizes(start))
            return input_formats[i];
    }
    return NULL;
}

static bool decode_open_file(struct input_decoding *decoding, struct contents_reader *reader,
                             const char *path, struct error *error) {
    struct bytes start = buffer_bytes(decoding->contents);
    bool is_named = decoding->format != NULL;
    bool is_recording = !is_named && perf_starts_recording(start);
    if (is_recording && !reader->is_gzipped)
        return decode_recording(
            decoding, (struct perf_input){NULL, reader->descriptor, .start = start}, error);
    if (!is_named)
        decoding->format = format_in_pieces(start);
    if ((is_named || !decoding->format) &&
        !contents_read_rest(reader, is_named ? NULL : may_be_profile, error))
        return false;
    struct bytes all = buffer_bytes(decoding->contents);
    if (is_recording)
        return decode_recording(decoding, (struct perf_input){NULL, -1, .start = all}, error);
    if (!decoding->format && all.size)
        decoding->format = format_by_contents(all, false);
    return decoding->format && decoding->format->decode_pieces
               ? decoding->format->decode_pieces(decoding->decoded, &reader->pieces, error)
               : decode_whole(decoding, path, error);
}

static bool decode_file(struct input_decoding *decoding, const char *path, struct error *error) {
    const char *name = decoding->decoded->file_name = input_name(path);
    bool done;
    if (decoding->format && decoding->format->is_binary) {
        if (!file_read(path, decoding->contents, error))
            return false;
        done = decode_whole(decoding, path, error);
    } else if (!decoding->format && strcmp(path, "-") != 0 && perf_path_is_recording(path)) {
        done = decode_recording(decoding, (struct perf_input){.path = path}, error);
    } else {
        struct contents_reader reader;
        done = contents_open(&reader, path, decoding->contents, error) &&
               decode_open_file(decoding, &reader, path, error);
        contents_close(&reader);
    }
    return done || fail_in(error, "%s", name);
}

bool input_decode(const struct input *input, const struct path_rules *rules,
                  struct buffer *contents, struct decoded *decoded, struct error *error) {
    decoded_clear(decoded);
    struct input_decoding decoding = {input, rules, input->format, contents, decoded};
    if (!decode_file(&decoding, input->path, error))
        return false;
    const struct input_format *format = decoding.format;
    for (size_t i = 0; format && i < input->parts.count; i++) {
        if (!decode_file(&decoding, input->parts.items[i], error))
            return false;
    }
    for (size_t i = 0; i < decoded->profile_count; i++) {
        struct profile *profile = &decoded->profiles.items[i];
        if (!profile->strings[PROFILE_PATH])
            profile_set_string(profile, PROFILE_PATH, bytes_of_string(input->path));
        if (input->run)
            profile_set_string(profile, PROFILE_RUN, bytes_of_string(input->run));
    }
    if (!format || format->lacks_ranks)
        input_assign_rank(input, decoded);
    for (size_t i = 0; i < decoded->profile_count; i++)
        profile_complete_tuple(&decoded->profiles.items[i]);
    return true;
}
