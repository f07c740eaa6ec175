#include "format/perf/samples.h"

/* The samples of one event in one thread. */
struct perf_series {
    uint32_t profile, metric;
    uint64_t samples;
    double periods;
};

static bool find_metric(struct perf_samples *samples, const struct perf_heading *heading,
                        uint32_t *metric, struct error *error) {
    uint32_t event = names_add_bytes(&samples->events, heading->event);
    bool is_new;
    uint32_t number =
        id_map_number(&samples->event_numbers, (uint64_t)event << 1 | heading->has_period, &is_new);
    if (!is_new) {
        *metric = samples->metrics.items[number - 1];
        return true;
    }
    const char *stem = event ? names_get(&samples->events, event) : "EVENTS";
    const char *unit = metric_is_kernel_clock(stem) ? " (nsec)" : "";
    char *name = format_string("%s%s", stem, heading->has_period ? unit : " (samples)");
    bool done = decoded_add_metric(samples->decoded, name, METRIC_SHOWN, metric, error);
    free(name);
    if (done)
        array_push(&samples->metrics, *metric);
    return done;
}

static uint32_t find_thread(struct perf_samples *samples, const struct perf_heading *heading) {
    bool is_new;
    uint32_t number = id_map_number(&samples->thread_numbers,
                                    (uint64_t)heading->pid << 32 | heading->tid, &is_new);
    if (is_new) {
        decoded_add_profile(samples->decoded);
        array_push(&samples->threads,
                   (struct perf_thread){.pid = heading->pid, .tid = heading->tid});
        samples->has_pids |= heading->has_pid;
    }
    return number - 1;
}

static bool are_of_one_series(const struct perf_heading *a, const struct perf_heading *b) {
    return a->tid == b->tid && a->pid == b->pid && a->has_period == b->has_period &&
           a->event.size == b->event.size &&
           (a->event.size == 0 || memcmp(a->event.data, b->event.data, a->event.size) == 0);
}

/* Sets `last_series`. */
static bool find_series(struct perf_samples *samples, const struct perf_heading *heading,
                        struct error *error) {
    if (samples->last_series && are_of_one_series(&samples->last, heading))
        return true;
    uint32_t metric;
    if (!find_metric(samples, heading, &metric, error))
        return false;
    uint32_t owner = find_thread(samples, heading);
    bool is_new;
    samples->last = *heading;
    samples->last_series =
        id_map_number(&samples->series_numbers, (uint64_t)owner << 32 | metric, &is_new);
    if (is_new)
        array_push(&samples->series, (struct perf_series){owner, metric, 0, 0});
    return true;
}

bool perf_samples_add(struct perf_samples *samples, const struct perf_heading *heading,
                      uint32_t context, unsigned signs, struct error *error) {
    if (!find_series(samples, heading, error))
        return false;
    struct perf_series *series = &samples->series.items[samples->last_series - 1];
    double period = heading->has_period ? (double)heading->period : 1;
    series->samples++;
    series->periods += period;

    struct perf_thread *thread = &samples->threads.items[series->profile];
    thread->command = heading->command;
    thread->signs |= signs;
    thread->samples++;

    struct profile *profile = &samples->decoded->profiles.items[series->profile];
    uint32_t *value =
        id_map_place(&samples->value_numbers, (uint64_t)samples->last_series << 32 | context);
    if (!*value) {
        profile_add_cost(profile, context, series->metric, 0);
        *value = (uint32_t)profile->values.count;
    }
    profile->values.items[*value - 1].cost += period;
    return true;
}

static int compare_profiles(const void *left, const void *right) {
    const struct profile *a = left;
    const struct profile *b = right;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    return a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->thread, b->thread);
}

void perf_samples_finish(struct perf_samples *samples, struct bytes host) {
    struct decoded *decoded = samples->decoded;
    for (size_t i = 0; i < samples->series.count; i++) {
        const struct perf_series *series = &samples->series.items[i];
        array_push(&decoded->profiles.items[series->profile].samplings,
                   (struct sampling){series->metric, false, series->samples,
                                     series->periods / (double)series->samples});
    }
    perf_assign_ranks(samples);
    for (size_t i = 0; i < samples->threads.count; i++) {
        const struct perf_thread *thread = &samples->threads.items[i];
        struct profile *profile = &decoded->profiles.items[i];
        profile->rank = thread->rank;
        profile->pid = thread->pid;
        profile->thread = thread->tid;
        profile_set_string(profile, PROFILE_PROGRAM, thread->command);
        profile_set_string(profile, PROFILE_HOST, host);
        profile_set_string(profile, PROFILE_FORMAT, bytes_of_string("perf script"));
    }
    qsort(decoded->profiles.items, decoded->profile_count, sizeof(struct profile),
          compare_profiles);
}

void perf_samples_free(struct perf_samples *samples) {
    names_free(&samples->events);
    id_map_free(&samples->event_numbers);
    id_map_free(&samples->thread_numbers);
    id_map_free(&samples->series_numbers);
    id_map_free(&samples->value_numbers);
    array_free(&samples->metrics);
    array_free(&samples->threads);
    array_free(&samples->series);
}
