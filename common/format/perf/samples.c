#include "format/perf/samples.h"

#include "base/lines.h"
#include "base/text.h"
#include "cct/off_cpu.h"
#include "cct/placeholder.h"

uint32_t perf_marker_scope(struct scopes *scopes, enum perf_marker marker) {
    static const char *const names[PERF_MARKERS] = {[PERF_MARKER_BLOCKED] = BLOCKED_NAME,
                                                    [PERF_MARKER_PREEMPTED] = PREEMPTED_NAME,
                                                    [PERF_MARKER_IN_KERNEL] = IN_KERNEL_NAME,
                                                    [PERF_MARKER_NOT_SAMPLED] = NOT_SAMPLED_NAME};
    if (marker == PERF_MARKER_UNKNOWN)
        return scopes_add(scopes, (struct scope){.kind = SCOPE_UNKNOWN});
    if (!names[marker])
        return scopes_add_entry(scopes, (enum entry_point)marker);
    bool is_off_cpu = marker == PERF_MARKER_BLOCKED || marker == PERF_MARKER_PREEMPTED;
    return scopes_add(scopes, (struct scope){.kind = SCOPE_PLACEHOLDER,
                                             .name = names_add(&scopes->names, names[marker]),
                                             .region = is_off_cpu ? REGION_IDLE : REGION_UNSTATED});
}

uint32_t perf_function_scope(struct scopes *scopes, struct bytes symbol, uint32_t module,
                             enum relation relation) {
    struct scope scope = {.kind = SCOPE_FUNCTION, .relation = (uint8_t)relation, .module = module};
    struct bytes file = symbol;
    struct bytes name;
    if (take_prefix(&file, "py::") && take_until(&file, ":", &name)) {
        symbol = bytes_between(symbol.data, name.data + name.size);
        scope.file = names_add_bytes(&scopes->names, file);
        scope.module = names_add(&scopes->names, "Python code");
    }
    scope.name = names_add_bytes(&scopes->names, symbol);
    return scopes_add(scopes, scope);
}

/* A hybrid CPU has a PMU for each kind of core. "cpu_atom/cycles/P" and "cpu_core/cycles:P/" both
 * become "cycles:P". The caller frees the result. */
static char *name_without_core(const char *event) {
    static const char *const cores[] = {"cpu_", "armv7_", "armv8_", "armv9_", "apple_"};
    bool is_of_core = false;
    for (size_t i = 0; i < LENGTH(cores); i++)
        is_of_core |= text_starts_with(event, cores[i]);
    struct bytes rest = bytes_of_string(event);
    struct bytes core;
    struct bytes name;
    if (!is_of_core || !take_until(&rest, "/", &core) || !take_until(&rest, "/", &name))
        return copy_string(event);
    take_prefix(&rest, ":");
    const char *colon = rest.size && !memchr(name.data, ':', name.size) ? ":" : "";
    return format_string("%.*s%s%.*s", (int)name.size, name.data, colon, (int)rest.size, rest.data);
}

enum perf_event_kind perf_event_kind_of(const char *name) {
    char *event = name_without_core(name);
    static const char *const switches[] = {"context-switches", "cs"};
    static const char *const cycles[] = {"cycles", "cpu-cycles", "ref-cycles"};
    char *stem = copy_bytes(event, strcspn(event, ":/"));
    enum perf_event_kind kind = metric_is_kernel_clock(event) ? PERF_EVENT_CLOCK : PERF_EVENT_OTHER;
    if (text_find(switches, LENGTH(switches), stem) >= 0 ||
        text_starts_with(event, "sched:sched_switch"))
        kind = PERF_EVENT_SWITCH;
    else if (text_find(cycles, LENGTH(cycles), stem) >= 0)
        kind = PERF_EVENT_CYCLES;
    free(stem);
    free(event);
    return kind;
}

bool perf_samples_add_metric(struct perf_samples *samples, const char *event, bool has_periods,
                             struct perf_metric *metric, struct error *error) {
    char *stem = name_without_core(*event ? event : "EVENTS");
    *metric = (struct perf_metric){.kind = perf_event_kind_of(event), .has_periods = has_periods};
    const char *modifiers = stem + strcspn(stem, ":");
    metric->is_user_only =
        metric->kind >= PERF_EVENT_CYCLES && strchr(modifiers, 'u') && !strchr(modifiers, 'k');
    const char *unit = metric->kind == PERF_EVENT_CLOCK ? " (nsec)" : "";
    if (!has_periods && metric->kind != PERF_EVENT_SWITCH)
        metric->kind = PERF_EVENT_OTHER;
    char *name = format_string("%s%s", stem, has_periods ? unit : " (samples)");
    bool done = decoded_add_metric(samples->decoded, name, METRIC_SHOWN, &metric->id, error);
    if (done && metric->kind > samples->traced.kind)
        samples->traced = *metric;
    free(name);
    free(stem);
    return done;
}

bool perf_samples_expect_switches(struct perf_samples *samples, struct error *error) {
    samples->has_switches = true;
    return decoded_add_metric(samples->decoded, "REALTIME (nsec)", METRIC_SHOWN,
                              &samples->wall_metric, error);
}

struct perf_thread *perf_samples_thread(struct perf_samples *samples, uint32_t pid, uint32_t tid) {
    bool is_new;
    uint32_t number = id_map_number(&samples->thread_numbers, id_map_key(pid, tid), &is_new);
    if (is_new) {
        struct perf_thread *thread = allocate(1, sizeof *thread);
        *thread = (struct perf_thread){.number = number, .pid = pid, .tid = tid};
        array_push(&samples->threads, thread);
    }
    return samples->threads.items[number - 1];
}

void perf_thread_add_cost(struct perf_thread *thread, uint32_t context, uint32_t metric,
                          double cost) {
    struct profile *profile = &thread->profile;
    uint32_t *position = id_map_place(&thread->positions, id_map_key(metric, context));
    if (!*position) {
        profile_add_cost(profile, context, metric, 0);
        *position = (uint32_t)profile->values.count;
    }
    profile->values.items[*position - 1].cost += cost;
}

/* Until the end, `mean_period` holds the sum. */
static struct sampling *sampling_of(struct profile *profile, uint32_t metric) {
    for (size_t i = 0; i < profile->samplings.count; i++) {
        if (profile->samplings.items[i].metric == metric)
            return &profile->samplings.items[i];
    }
    array_push(&profile->samplings, (struct sampling){.metric = metric});
    return &array_last(&profile->samplings);
}

void perf_samples_add(struct perf_samples *samples, struct perf_thread *thread,
                      struct perf_count count) {
    double cost = count.metric->has_periods ? (double)count.period : 1;
    struct sampling *sampling = sampling_of(&thread->profile, count.metric->id);
    sampling->samples++;
    sampling->mean_period += cost;
    thread->samples += count.metric->kind != PERF_EVENT_SWITCH;
    perf_thread_add_cost(thread, count.context, count.metric->id, cost);
    perf_timing_add_sample(samples, thread, count);
}

static void settle_samplings(const struct perf_samples *samples, struct profile *profile) {
    for (size_t i = 0, count = profile->samplings.count; i < count; i++) {
        struct sampling *sampling = &profile->samplings.items[i];
        sampling->mean_period /= (double)sampling->samples;
        if (samples->has_switches && samples->traced.kind == PERF_EVENT_CLOCK &&
            sampling->metric == samples->traced.id) {
            struct sampling of_wall_time = *sampling;
            of_wall_time.metric = samples->wall_metric;
            array_push(&profile->samplings, of_wall_time);
        }
    }
}

static int compare_profiles(const void *left, const void *right) {
    const struct profile *a = left;
    const struct profile *b = right;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    return a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->thread, b->thread);
}

static void free_thread(struct perf_thread *thread) {
    profile_free(&thread->profile);
    id_map_free(&thread->positions);
    trace_builder_free(&thread->timing.trace);
    array_free(&thread->timing.absences);
    free(thread);
}

void perf_samples_finish(struct perf_samples *samples, struct bytes host) {
    struct decoded *decoded = samples->decoded;
    size_t kept = 0;
    for (size_t i = 0; i < samples->threads.count; i++) {
        struct perf_thread *thread = samples->threads.items[i];
        perf_timing_finish(samples, thread);
        if (thread->profile.values.count)
            samples->threads.items[kept++] = thread;
        else
            free_thread(thread);
    }
    samples->threads.count = kept;
    perf_number_processes(samples);
    for (size_t i = 0; i < kept; i++) {
        struct perf_thread *thread = samples->threads.items[i];
        struct profile *profile = decoded_add_profile(decoded);
        profile_free(profile);
        *profile = thread->profile;
        thread->profile = (struct profile){0};
        profile->pid = thread->pid;
        profile->thread = thread->tid;
        settle_samplings(samples, profile);
        profile_set_string(profile, PROFILE_PROGRAM,
                           bytes_of_string(names_get(&samples->commands, thread->command)));
        profile_set_string(profile, PROFILE_HOST, host);
        profile_set_string(profile, PROFILE_FORMAT, bytes_of_string(samples->format));
    }
    if (kept)
        qsort(decoded->profiles.items, kept, sizeof(struct profile), compare_profiles);
}

void perf_samples_free(struct perf_samples *samples) {
    for (size_t i = 0; i < samples->threads.count; i++)
        free_thread(samples->threads.items[i]);
    array_free(&samples->threads);
    names_free(&samples->commands);
    id_map_free(&samples->thread_numbers);
    id_map_free(&samples->parents);
}
