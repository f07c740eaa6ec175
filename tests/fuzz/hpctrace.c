/* Traces: records come out in order, with the profile's contexts, and survive being written. */
#include "fuzz.h"

#include "format/hpctrace/hpctrace.h"

enum {
    IDS = 64,
    CONTEXTS = 7
};

static void check_records(const struct trace *trace) {
    for (size_t i = 0; i < trace->count; i++) {
        CHECK(i == 0 || trace->records[i - 1].time <= trace->records[i].time);
        CHECK(trace->records[i].context < CONTEXTS || trace->records[i].context == TRACE_UNKNOWN);
    }
}

static void fuzz(struct bytes input) {
    struct profile profile = {0};
    struct trace trace = {0};
    struct error error;
    profile_set_string(&profile, PROFILE_TRACE, bytes_of_string(save("trace", input)));
    profile_set_string(&profile, PROFILE_FORMAT,
                       bytes_of_string(input.size % 8 ? "hpcrun 02.00" : "hpcrun 04.00"));
    for (uint32_t id = 0; id < IDS; id++)
        array_push(&profile.trace_links, (struct trace_link){id, id % CONTEXTS});
    if (trace_read(&trace, &profile, &error)) {
        check_records(&trace);
        size_t count = trace.count;
        size_t unknown_count = trace.unknown_count;
        trace_list_contexts(&trace, &profile);
        save("trace", trace_encode(&trace, trace.was_in_microseconds));
        CHECK(trace_read(&trace, &profile, &error));
        CHECK(trace.count == count && trace.unknown_count == unknown_count);
    }
    trace_free(&trace);
    profile_free(&profile);
}
