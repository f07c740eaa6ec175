#include "analysis/gpu/gpu_summary.h"

#include "analysis/diagnosis/finding.h"
#include "base/shorten.h"

static void measure_host(struct gpu_summary *summary, uint32_t metric) {
    const struct run *run = summary->costs.run;
    double waits = gpu_seconds(&summary->costs.by_kind[GPU_SYNC]);
    summary->host = waits > 0 ? waits : NAN;
    summary->offload = NAN;
    if (metric == NO_METRIC)
        return;
    double in_calls = 0;
    double all = 0;
    for (size_t i = 0; i < run->threads.count; i++) {
        const struct thread_time *time = run_thread_time(run, &run->threads.items[i], metric);
        in_calls += time ? time->of[ACTIVITY_GPU] : 0;
        all += time ? thread_time_total(time) : 0;
    }
    summary->host = in_calls * metric_seconds(run_metric(run, metric));
    summary->offload = percent_of(all - in_calls, all);
}

/* Each time counts as a share of its own run's, so that several runs can be taken together. */
static void measure_efficiency(struct gpu_summary *summary) {
    const struct gpu_devices *devices = &summary->devices;
    double mean_useful = 0;
    double most_useful = 0;
    double most_busy = 0;
    summary->elapsed = 0;
    for (size_t i = 0; i < devices->list.count; i++) {
        const struct gpu_device *device = &devices->list.items[i];
        summary->elapsed += device->elapsed / (double)devices->list.count;
        if (device->elapsed == 0)
            continue;
        mean_useful += device->compute / device->elapsed / (double)devices->list.count;
        most_useful = fmax(most_useful, device->compute / device->elapsed);
        most_busy = fmax(most_busy, device->busy / device->elapsed);
    }
    summary->efficiency =
        (struct device_efficiency){100 * mean_useful, percent_of(mean_useful, most_useful),
                                   percent_of(most_useful, most_busy), 100 * most_busy};
}

void gpu_summary_make(struct gpu_summary *summary, const struct run *run, const char *group,
                      const struct efficiency *host, unsigned jobs) {
    *summary = (struct gpu_summary){0};
    summary->exists = gpu_costs_init(&summary->costs, run, group);
    if (!summary->exists)
        return;
    struct error error;
    if (!gpu_devices_measure(&summary->devices, &summary->costs, (struct gpu_request){.jobs = jobs},
                             &error))
        summary->trace_failure = copy_string(error.message);
    summary->elapsed = summary->devices.list.count ? host->elapsed : NAN;
    summary->efficiency = (struct device_efficiency){NAN, NAN, NAN, NAN};
    summary->is_sampled = summary->costs.total.of[GPU_CYCLES] > 0;
    measure_host(summary, host->metric);
    gpu_list_operations(&summary->operations, &summary->costs);
    if (summary->is_sampled)
        gpu_list_code(&summary->loops, &summary->costs, VIEW_LOOP);
    if (summary->devices.are_traced) {
        measure_efficiency(summary);
        gpu_list_idleness(&summary->idleness, &summary->costs, &summary->devices);
    }
}

void gpu_summary_free(struct gpu_summary *summary) {
    gpu_costs_free(&summary->costs);
    gpu_devices_free(&summary->devices);
    gpu_rows_free(&summary->operations);
    gpu_rows_free(&summary->loops);
    gpu_rows_free(&summary->lines);
    gpu_rows_free(&summary->idleness);
    free(summary->trace_failure);
    *summary = (struct gpu_summary){0};
}

bool gpu_work_costs_init(struct metric_costs *costs, const struct gpu_summary *summary,
                         struct error *error) {
    const struct gpu_costs *gpu = &summary->costs;
    const struct cct *tree = &gpu->run->dataset.tree;
    bool *contexts = allocate(cct_size(tree), sizeof *contexts);
    for (uint32_t context = 0; context < cct_size(tree); context++)
        contexts[context] = gpu->kinds[context] != GPU_SYNC;
    struct cost_request request = {&gpu->time, 1, contexts, NULL};
    bool done = metric_costs_init(costs, gpu->run, &request, error);
    costs->calls = NO_METRIC; /* or each call of the runtime would have a row */
    free(contexts);
    return done;
}

void buffer_add_share(struct buffer *text, double percent) {
    int decimals = percent > 99 && percent < 99.95 ? 1 : 0;
    if (percent > 0 && percent < 9.95)
        decimals = MIN(1 - (int)floor(log10(percent)), 6);
    buffer_printf(text, "%.*f%%", decimals, percent);
}

void buffer_add_rate(struct buffer *text, double bytes_a_second) {
    double rate = bytes_a_second / 1e9;
    buffer_printf(text, "%.*f GB/s", rate < 0.1 ? 4 : 2, rate);
}

void buffer_add_reasons(struct buffer *text, const struct gpu_costs *costs,
                        const struct gpu_sums *sums) {
    const double least_second_percent = 5;
    struct gpu_sums left = *sums;
    for (int count = 0; count < 2; count++) {
        int reason = gpu_main_reason(&left);
        if (reason < 0)
            return;
        double percent = percent_of(left.of[GPU_FIRST_REASON + reason], gpu_sampled(costs, sums));
        if (count && !(percent >= least_second_percent))
            return;
        buffer_printf(text, "%s%s %.0f%%", count ? ", " : "", stall_reasons[reason].words, percent);
        left.of[GPU_FIRST_REASON + reason] = 0;
    }
}

/* Each of these appends one sentence, or nothing. */
typedef void gpu_sentence(const struct gpu_summary *summary, struct buffer *text);

static bool computes(unsigned kind) {
    return kind == GPU_KERNEL;
}

static void say_times(const struct gpu_summary *summary, struct buffer *text) {
    buffer_add_text(text, "GPU: kernels ");
    buffer_add_seconds(text, gpu_seconds_of(&summary->costs, computes));
    buffer_add_text(text, ", copies ");
    buffer_add_seconds(text, gpu_seconds_of(&summary->costs, gpu_kind_is_copy));
    if (isnan(summary->host)) {
        buffer_add_text(text, "; the host's waiting was not measured (hpcrun -e REALTIME)");
        return;
    }
    buffer_add_text(text, "; the host spends ");
    buffer_add_seconds(text, summary->host);
    buffer_add_text(text, " in GPU calls");
}

static void add_factor(struct buffer *text, const char *name, double percent) {
    buffer_add_text(text, name);
    buffer_add_share(text, percent);
}

static void say_efficiency(const struct gpu_summary *summary, struct buffer *text) {
    const struct device_efficiency *efficiency = &summary->efficiency;
    if (!summary->devices.are_traced)
        return;
    add_factor(text, "Device efficiency ", efficiency->device);
    buffer_add_text(text, " =");
    if (summary->devices.list.count > 1 && !isnan(efficiency->load_balance)) {
        add_factor(text, " load balance ", efficiency->load_balance);
        buffer_add_text(text, " x");
    }
    add_factor(text, " transfer ", efficiency->transfer);
    add_factor(text, " x orchestration ", efficiency->orchestration);
}

static void add_idle_rows(const struct gpu_rows *rows, struct buffer *text) {
    const size_t most = 3;
    const size_t longest_name = 24;
    struct buffer name = {0};
    for (size_t i = 0; i < MIN(rows->count, most) && (i == 0 || rows->items[i].percent >= 5); i++) {
        name.count = 0;
        buffer_add_text(&name, rows->items[i].context ? rows->items[i].place.name : "unsampled");
        name_shorten(&name, longest_name);
        buffer_printf(text, "%s%s ", i ? ", " : "; host meanwhile: ", buffer_text(&name));
        buffer_add_share(text, rows->items[i].percent);
    }
    array_free(&name);
}

static void say_idleness(const struct gpu_summary *summary, struct buffer *text) {
    const struct gpu_devices *devices = &summary->devices;
    if (!devices->are_traced)
        return;
    if (devices->list.count > 1)
        buffer_printf(text, "%zu GPUs idle ", devices->list.count);
    else
        buffer_add_text(text, "GPU idle ");
    buffer_add_share(text,
                     percent_of(devices->idle / (double)devices->list.count, summary->elapsed));
    buffer_add_text(text, " of ");
    buffer_add_seconds(text, summary->elapsed);
    if (summary->is_sampled)
        buffer_add_text(text, ", which the sampling of its instructions can cause");
    else if (devices->has_host_traces)
        add_idle_rows(&summary->idleness, text);
    else
        buffer_add_text(text, "; the host has no samples");
}

static void say_communication(const struct gpu_summary *summary, struct buffer *text) {
    double seconds = gpu_seconds(&summary->costs.by_kind[GPU_COMMUNICATION]);
    double running = 0;
    double overlap = 0;
    for (size_t i = 0; summary->devices.are_traced && i < summary->devices.list.count; i++) {
        running += summary->devices.list.items[i].communication;
        overlap += summary->devices.list.items[i].overlap;
    }
    if (seconds == 0)
        return;
    buffer_add_text(text, "Communication kernels run for ");
    buffer_add_seconds(text, running > 0 ? running : seconds);
    if (running > 0) {
        add_factor(text, "; computation overlaps ", percent_of(overlap, running));
        buffer_add_text(text, " of that");
    }
}

static void say_stalls(const struct gpu_summary *summary, struct buffer *text) {
    const struct gpu_costs *costs = &summary->costs;
    if (gpu_main_reason(&costs->total) < 0)
        return;
    buffer_printf(text, "Kernels stall in %.0f%% of samples, for ",
                  percent_of(gpu_stalled(&costs->total), gpu_sampled(costs, &costs->total)));
    buffer_add_reasons(text, costs, &costs->total);
}

static void say_offload(const struct gpu_summary *summary, struct buffer *text) {
    if (isnan(summary->offload))
        return;
    add_factor(text, "Offload efficiency ", summary->offload);
    buffer_add_text(text, ": the host's share of time outside GPU calls");
}

static void say_rates(const struct gpu_summary *summary, struct buffer *text) {
    for (unsigned kind = GPU_COPY_IN; kind <= GPU_COPY_OUT; kind++) {
        const struct gpu_sums *sums = &summary->costs.by_kind[kind];
        if (isnan(gpu_rate(sums)) || gpu_bytes(sums) < 1e3)
            continue;
        double megabytes = gpu_bytes(sums) / 1e6;
        buffer_printf(text, "%s %.*f MB %s the GPU at ", text->count ? ", and" : "Copies bring",
                      megabytes < 10 ? 3 : 0, megabytes, kind == GPU_COPY_IN ? "to" : "from");
        buffer_add_rate(text, gpu_rate(sums));
    }
}

static void say_limits(const struct gpu_summary *summary, struct buffer *text) {
    if (summary->trace_failure)
        buffer_printf(text, "The traces cannot be read: %s", summary->trace_failure);
    else if (!summary->devices.are_traced)
        buffer_add_text(text, "How busy the GPU is, and why it is idle, needs traces (hpcrun -t)");
}

static void say_correction(const struct gpu_summary *summary, struct buffer *text) {
    if (summary->costs.counts_stalls_twice)
        buffer_add_text(text, "GCYCLES counts each stall twice here; the shares count it once");
}

void gpu_summary_add_sentences(const struct gpu_summary *summary, bool is_brief,
                               struct string_list *sentences) {
    static const struct {
        gpu_sentence *say;
        bool is_brief;
    } all[] = {
        {say_times, true},   {say_efficiency, true},    {say_idleness, true},
        {say_limits, false}, {say_communication, true}, {say_offload, false},
        {say_rates, false},  {say_stalls, true},        {say_correction, false},
    };
    struct buffer text = {0};
    for (size_t i = 0; summary->exists && i < LENGTH(all); i++) {
        text.count = 0;
        if (all[i].is_brief || !is_brief)
            all[i].say(summary, &text);
        if (text.count)
            string_list_add(sentences, buffer_text(&text));
    }
    array_free(&text);
}
