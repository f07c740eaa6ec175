/* The names and the header of .hpcrun files. */
#include "base/file.h"
#include "base/lines.h"
#include "base/number.h"
#include "base/text.h"
#include "format/hpcrun/parts.h"
#include "format/hpctrace/hpctrace.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

#define EXTENSION ".hpcrun"
#define TRACE_EXTENSION ".hpctrace"

/* The length without the extension, or the whole length if it has another. */
static size_t stem_length(const char *name) {
    size_t length = strlen(name);
    size_t stem = length - MIN(length, strlen(EXTENSION));
    return strcasecmp(name + stem, EXTENSION) == 0 ? stem : length;
}

/* PROGRAM-RANK-THREAD-HOST-PID-GENERATION.hpcrun, where the program may contain dashes. */
static bool claims_name(const char *name, struct input_order *order) {
    struct bytes stem = {(const uint8_t *)name, stem_length(name)};
    if (name[stem.size] == '\0')
        return false;
    uint64_t *const fields[] = {&order->generation, &order->pid, &order->host, &order->thread,
                                &order->rank};
    struct bytes field;
    for (size_t i = 0; i < LENGTH(fields) && take_from_last(&stem, "-", &field); i++)
        parse_unsigned(field, fields[i] == &order->host ? 16 : 10, fields[i]);
    return true;
}

static bool is_companion(const char *name) {
    return text_ends_with(name, TRACE_EXTENSION);
}

static bool recognizes(struct bytes contents) {
    return bytes_start_with(contents, HPCRUN_MAGIC);
}

enum header_field {
    PROGRAM_NAME,
    MPI_RANK,
    THREAD_ID,
    HOST_ID,
    PROCESS_ID,
    TRACE_MIN_TIME,
    TRACE_MAX_TIME,
    HEADER_FIELDS,
};

static const char *const header_names[HEADER_FIELDS] = {
    "program-name", "mpi-rank",       "thread-id",      "host-id",
    "process-id",   "trace-min-time", "trace-max-time",
};

/* Of two pairs with one name the first counts. */
static void take_pairs(struct hpcrun_reader *reader, struct cursor *cursor,
                       struct bytes fields[HEADER_FIELDS]) {
    reader->frame_names.count = 0;
    reader->has_top_frames = false;
    for (uint32_t count = cursor_be32(cursor); count > 0 && !cursor->overrun; count--) {
        struct bytes name = cursor_be_string(cursor);
        struct bytes value = cursor_be_string(cursor);
        if (bytes_are(name, FRAME_NAME_PAIR))
            array_push(&reader->frame_names, value);
        reader->has_top_frames |= bytes_are(name, TOP_FRAMES_PAIR);
        for (size_t i = 0; i < HEADER_FIELDS; i++) {
            if (!fields[i].data && bytes_are(name, header_names[i]))
                fields[i] = value;
        }
    }
}

static bool read_header(struct hpcrun_reader *reader, struct cursor *cursor, struct error *error) {
    struct profile *profile = reader->profile;
    struct bytes fields[HEADER_FIELDS] = {0};
    take_pairs(reader, cursor, fields);
    if (cursor->overrun)
        return fail(error, "cut short or damaged in its header");
    uint64_t numbers[HEADER_FIELDS] = {0};
    for (size_t i = MPI_RANK; i < HEADER_FIELDS; i++) {
        /* hpcrun writes -1 for the rank of a process that never learnt it. */
        if (fields[i].size == 0 || (i == MPI_RANK && bytes_are(fields[i], "-1")))
            continue;
        if (!parse_unsigned(fields[i], i == HOST_ID ? 16 : 10, &numbers[i]) ||
            (i <= THREAD_ID && numbers[i] > UINT32_MAX))
            return fail(error, "%s in its header is not a number", header_names[i]);
    }
    char host[24];
    snprintf(host, sizeof host, "%08" PRIx64, numbers[HOST_ID]);
    profile_set_string(profile, PROFILE_HOST, bytes_of_string(host));
    profile_set_string(profile, PROFILE_PROGRAM, fields[PROGRAM_NAME]);
    profile->rank = (uint32_t)numbers[MPI_RANK];
    profile->thread = (uint32_t)numbers[THREAD_ID];
    profile->pid = numbers[PROCESS_ID];
    profile->trace.start = numbers[TRACE_MIN_TIME];
    profile->trace.end = numbers[TRACE_MAX_TIME];
    return true;
}

static void find_trace(struct profile *profile, const char *path) {
    char *trace = format_string("%.*s" TRACE_EXTENSION, (int)stem_length(path), path);
    struct stat status;
    /* A thread that was never sampled leaves only a header, which no database keeps. */
    if (stat(trace, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_size != HPCTRACE_HEADER_SIZE) {
        replace_string(&profile->trace.path, trace);
        profile->trace.counts_microseconds =
            text_starts_with(profile_string(profile, PROFILE_FORMAT), "hpcrun 02.");
        return;
    }
    free(trace);
    profile->trace.start = profile->trace.end = 0;
}

static void free_reader(void *memory) {
    struct hpcrun_reader *reader = memory;
    hpcrun_free_columns(reader);
    array_free(&reader->table);
    array_free(&reader->frame_names);
    array_free(&reader->modules);
    array_free(&reader->nodes);
    array_free(&reader->scratch);
    array_free(&reader->small_ids);
    id_map_free(&reader->large_ids);
}

static bool decode(struct decoded *decoded, const char *path, struct bytes contents,
                   struct error *error) {
    if (hpcrun_flat_format.recognizes(contents))
        return hpcrun_flat_format.decode(decoded, path, contents, error);
    struct cursor cursor = cursor_over(contents);
    cursor_take(&cursor, strlen(HPCRUN_MAGIC), 1);
    struct bytes version = cursor_take(&cursor, 5, 1);
    uint8_t byte_order = cursor_u8(&cursor);
    if (!cursor.overrun && (!recognizes(contents) || byte_order != 'b'))
        return fail(error, "not an hpcrun profile");

    struct hpcrun_reader *reader = decoded_memory(decoded, sizeof *reader, free_reader);
    reader->decoded = decoded;
    reader->profile = decoded_add_profile(decoded);
    reader->is_sparse = bytes_are(version, "04.00");
    reader->has_table = false;
    reader->return_offset = reader->partial_context = 0;
    if (!read_header(reader, &cursor, error))
        return false;
    char format[16];
    snprintf(format, sizeof format, "hpcrun %.5s", (const char *)version.data);
    profile_set_string(reader->profile, PROFILE_FORMAT, bytes_of_string(format));
    find_trace(reader->profile, path);
    return reader->is_sparse ? hpcrun_read_sparse(reader, contents, error)
                             : hpcrun_read_dense(reader, version, cursor, error);
}

const struct input_format hpcrun_format = {
    .claims_name = claims_name,
    .is_companion = is_companion,
    .recognizes = recognizes,
    .decode = decode,
    .is_binary = true,
};
