#include "cct/profile.h"

#include "base/hash.h"
#include "base/number.h"
#include "base/text.h"
#include "cct/commands.h"

#include <math.h>

const char *const identifier_kind_names[IDENTIFIER_KINDS] = {
    "SUMMARY", "NODE", "RANK", "THREAD", "GPUDEVICE", "GPUCONTEXT", "GPUSTREAM", "CORE",
};

const char *const trace_encoding_names[TRACE_ENCODINGS] = {"hpctrace", "tracedb", "held"};
const char *const thread_role_names[THREAD_ROLES] = {
    "", "main", "worker", "helper", "launcher", "gpu-stream", "independent"};

struct time_span trace_stated_span(const struct trace_source *trace) {
    uint64_t tick = trace_tick(trace, trace->end);
    if (trace->start > trace->end || trace->end > INT64_MAX / tick)
        return (struct time_span){0};
    return (struct time_span){trace->start * tick, trace->end * tick};
}

void trace_source_free(struct trace_source *trace) {
    free(trace->path);
    array_free(&trace->held);
    *trace = (struct trace_source){0};
}

const struct identifier *profile_gpu_stream(const struct profile *profile) {
    for (size_t i = 0; i < profile->tuple.count; i++) {
        if (profile->tuple.items[i].kind == IDENTIFIER_GPU_STREAM)
            return &profile->tuple.items[i];
    }
    return NULL;
}

/* hpcrun numbers a process's threads from 0, and perf gives them the kernel's ids. */
enum thread_role profile_role(const struct profile *profile) {
    if (profile->role != THREAD_UNSTATED || profile->is_sum)
        return profile->role;
    if (profile_gpu_stream(profile))
        return THREAD_GPU_STREAM;
    if (command_kind_of(profile_string(profile, PROFILE_PROGRAM)) == COMMAND_LAUNCHER)
        return THREAD_LAUNCHER;
    return profile->thread == 0 || profile->thread == profile->pid ? THREAD_MAIN : THREAD_WORKER;
}

bool stored_spread_is_valid(const struct stored_spread *spread) {
    const double most_squares = 1e280;
    return cost_is_valid(spread->sum) && spread->least <= spread->greatest &&
           (spread->squares == INFINITY ||
            (spread->squares >= 0 && spread->squares < most_squares)) &&
           (spread->least == -INFINITY || cost_is_valid(spread->least)) &&
           (spread->greatest == INFINITY || cost_is_valid(spread->greatest));
}

void profile_set_string(struct profile *profile, enum profile_string which, struct bytes text) {
    char *copy = NULL;
    if (text.size)
        copy = which == PROFILE_PATH ? copy_bytes(text.data, text.size) : text_copy(text);
    replace_string(&profile->strings[which], copy);
}

void profile_complete_tuple(struct profile *profile) {
    if (profile->tuple.count)
        return;
    if (profile->is_sum) {
        array_push(&profile->tuple,
                   (struct identifier){IDENTIFIER_SUMMARY, IDENTIFIER_LOGICAL_ONLY, 0, 0});
        return;
    }
    uint64_t host = 0;
    struct bytes name = bytes_of_string(profile_string(profile, PROFILE_HOST));
    if (name.size && !parse_unsigned(name, 16, &host))
        host = (uint32_t)hash_bytes(name, 0);
    array_push(&profile->tuple,
               (struct identifier){IDENTIFIER_NODE, IDENTIFIER_NUMBERED_LOCALLY, host, 0});
    array_push(&profile->tuple, (struct identifier){IDENTIFIER_RANK, IDENTIFIER_LOGICAL_ONLY,
                                                    profile->rank, profile->rank});
    array_push(&profile->tuple, (struct identifier){IDENTIFIER_THREAD, IDENTIFIER_LOGICAL_ONLY,
                                                    profile->thread, profile->thread});
}

void profile_move_contexts(struct profile *profile, const uint32_t *moved) {
    for (size_t i = 0; i < profile->values.count; i++)
        profile->values.items[i].context = moved[profile->values.items[i].context];
    for (size_t i = 0; i < profile->trace_links.count; i++)
        profile->trace_links.items[i].context = moved[profile->trace_links.items[i].context];
    for (size_t i = 0; i < profile->spreads.count; i++)
        profile->spreads.items[i].context = moved[profile->spreads.items[i].context];
}

void profile_move_metrics(struct profile *profile, const uint32_t *moved) {
    for (size_t i = 0; i < profile->metrics.count; i++)
        profile->metrics.items[i] = moved[profile->metrics.items[i]];
    for (size_t i = 0; i < profile->values.count; i++)
        profile->values.items[i].metric = moved[profile->values.items[i].metric];
    for (size_t i = 0; i < profile->samplings.count; i++)
        profile->samplings.items[i].metric = moved[profile->samplings.items[i].metric];
    for (size_t i = 0; i < profile->spreads.count; i++)
        profile->spreads.items[i].metric = moved[profile->spreads.items[i].metric];
}

void profile_clear(struct profile *profile) {
    for (size_t i = 0; i < PROFILE_STRINGS; i++)
        replace_string(&profile->strings[i], NULL);
    profile->rank = profile->thread = profile->summed_threads = profile->device = 0;
    profile->is_sum = profile->has_no_rank = false;
    profile->role = THREAD_UNSTATED;
    profile->span = (struct time_span){0};
    profile->pid = profile->messages.count = 0;
    trace_source_free(&profile->trace);
    profile->tuple.count = profile->metrics.count = profile->samplings.count = 0;
    profile->values.count = profile->spreads.count = profile->trace_links.count = 0;
}

void profile_free(struct profile *profile) {
    profile_clear(profile);
    array_free(&profile->tuple);
    array_free(&profile->metrics);
    array_free(&profile->samplings);
    array_free(&profile->values);
    array_free(&profile->spreads);
    array_free(&profile->trace_links);
    array_free(&profile->messages);
}
