/* For streams: whatever is accepted can be propagated, written, and read again. */
#ifndef TESTS_FUZZ_STREAMS_H
#define TESTS_FUZZ_STREAMS_H

#include "fuzz.h"

#include "metric/propagation.h"
#include "stream/reader.h"
#include "stream/writer.h"

#include <sys/mman.h>
#include <zstd.h>
#include <zstd_errors.h>

static char *copy_path;
static int copy_descriptor;

/* Starts a stream in memory, which check_copy() ends and reads back. */
static inline struct stream_writer *start_copy(const struct dataset *dataset, unsigned stages,
                                               bool is_json) {
    struct error error;
    if (!copy_path) {
        copy_descriptor = memfd_create("copy", 0);
        copy_path = format_string("/proc/self/fd/%d", copy_descriptor);
    }
    CHECK(dup2(copy_descriptor, STDOUT_FILENO) == STDOUT_FILENO);
    CHECK(ftruncate(copy_descriptor, 0) == 0 && lseek(copy_descriptor, 0, SEEK_SET) == 0);
    struct stream_output output = {.is_json = is_json};
    return stream_writer_open(&output, dataset, &dataset->tree, stages, &error);
}

static inline void check_copy(struct stream_writer *writer) {
    struct dataset dataset;
    struct error error;
    CHECK(stream_writer_close(writer, &error));
    dataset_init(&dataset);
    struct stream_request request = {.paths = {.items = &copy_path, .count = 1}};
    struct stream_reader *reader = stream_reader_open(&request, &dataset, &error);
    /* A forged binary stream can hold a context twice. NDJSON joins the two, unless ids are fixed.
     */
    if (!reader || (!stream_reader_visit(reader, NULL, NULL, &error) &&
                    !strstr(error.message, "which fixes their ids")))
        die(&error);
    stream_reader_close(reader);
    dataset_free(&dataset);
}

static inline bool copy_profiles(struct stream_reader *reader, const struct dataset *dataset,
                                 struct stream_writer *writer) {
    struct profile profile = {0};
    struct error error;
    enum stream_event event;
    while ((event = stream_reader_next(reader, &profile, &error)) == STREAM_PROFILE) {
        struct propagation propagation = {0};
        propagation_run(&propagation, &dataset->tree, &dataset->metrics, &profile);
        propagation_free(&propagation);
        if (stream_writer_profile(writer, &profile, &error))
            continue;
        /* A held trace is unpacked only by the writer of NDJSON. */
        CHECK(strstr(error.message, "a trace that the stream holds is damaged"));
        break;
    }
    profile_free(&profile);
    return event == STREAM_END;
}

/* Streams may come from zstd --long=31, so a frame may have the library set aside 2 GiB. Only those
 * within its default limit are read here, so that the limit on allocations can stay low. */
static inline bool asks_for_long_window(struct bytes input) {
    bool asks = false;
    for (size_t i = 0; !asks && i + 4 <= input.size; i++) {
        if (load_le32(input.data + i) != ZSTD_MAGICNUMBER)
            continue;
        ZSTD_DCtx *zstd = ZSTD_createDCtx();
        ZSTD_inBuffer in = {input.data + i, input.size - i, 0};
        size_t result = ZSTD_decompressStream(zstd, &(ZSTD_outBuffer){0}, &in);
        asks = ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge;
        ZSTD_freeDCtx(zstd);
    }
    return asks;
}

/* The size chooses the encoding of the copy, and whether to read as hpc-cat or as hpc-merge. */
static inline void fuzz_stream(struct bytes input) {
    if (input.size == 0 || asks_for_long_window(input))
        return;
    struct dataset dataset;
    struct error error;
    dataset_init(&dataset);
    struct stream_request request = {.bytes = input, .keeps_apart = input.size & 2};
    struct stream_reader *reader = stream_reader_open(&request, &dataset, &error);
    if (reader) {
        struct stream_writer *writer = start_copy(&dataset, dataset.stages, input.size & 1);
        if (copy_profiles(reader, &dataset, writer) && stream_writer_end(writer, &error))
            check_copy(writer);
        else
            stream_writer_abandon(writer);
        stream_reader_close(reader);
    }
    dataset_free(&dataset);
}

#endif
