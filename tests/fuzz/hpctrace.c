/* Traces: records come out in order, with the profile's contexts, and survive being written. */
#include "fuzz.h"

#include "format/hpctrace/hpctrace.h"

enum {
    IDS = 64,
    CONTEXTS = 7
};

static void check_records(const struct trace_part *trace) {
    for (size_t i = 0; i < trace->count; i++) {
        CHECK(i == 0 || trace->records[i - 1].time <= trace->records[i].time);
        CHECK(trace->records[i].context < CONTEXTS || trace->records[i].context == TRACE_UNKNOWN);
    }
}

static bool read_whole(struct trace_reader *reader, const struct profile *profile) {
    struct trace_cursor cursor = trace_cursor_of(profile);
    struct error error;
    return trace_next(reader, &cursor, 0, &error);
}

static void fuzz(struct bytes input) {
    struct profile profile = {.trace = {.path = copy_string(save("trace", input)),
                                        .counts_microseconds = input.size % 8}};
    struct trace_reader reader = {0};
    for (uint32_t id = 0; id < IDS; id++)
        array_push(&profile.trace_links, (struct trace_link){id, id % CONTEXTS});
    if (read_whole(&reader, &profile)) {
        check_records(&reader.part);
        size_t count = reader.part.count;
        size_t unknown_count = reader.unknown_count;
        trace_list_keys(&reader, &profile);
        save("trace", hpctrace_encode(&reader.part, reader.was_in_microseconds ? 1000 : 1));
        CHECK(read_whole(&reader, &profile));
        CHECK(reader.part.count == count && reader.unknown_count == unknown_count);
    }
    trace_reader_free(&reader);
    profile_free(&profile);
}
