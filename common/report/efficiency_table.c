/* The report of --efficiency. */
#include "report/report.h"

#include "report/sections.h"

#define AT(member) offsetof(struct efficiency, member)

/* The fields of JSON and CSV, which the factors follow. */
static const struct {
    const char *key;
    size_t offset;
} fields[] = {
    {"elapsed", AT(elapsed)},
    {"greatest_useful", AT(greatest_useful)},
    {"mean_useful", AT(mean_useful)},
    {"load_balance", AT(load_balance)},
    {"communication_efficiency", AT(communication)},
    {"parallel_efficiency", AT(parallel)},
};

static const char *const factor_meanings[FACTORS] = {
    [FACTOR_ON_CPU] = "sleep, or too few cores",
    [FACTOR_MPI_BALANCE] = "ranks have unequal work",
    [FACTOR_MPI_COMMUNICATION] = "even the busiest rank is in MPI",
    [FACTOR_NOT_WAITING] = "sleep, locks and other waits",
    [FACTOR_OPENMP_SERIAL] = "one thread works between regions",
    [FACTOR_OPENMP_REGION] = "imbalance, locks and overhead in regions",
    [FACTOR_THREAD_BALANCE] = "threads have unequal work",
};

void json_put_efficiency(struct json_writer *json, const struct efficiency *efficiency) {
    for (size_t i = 0; i < LENGTH(fields); i++) {
        const double *figure = (const void *)((const char *)efficiency + fields[i].offset);
        json_put_number(json, fields[i].key, *figure);
    }
    for (size_t factor = 0; factor < FACTORS; factor++)
        json_put_number(json, factor_names[factor].key, efficiency->factors[factor]);
    json_put_number(json, "serialisation", efficiency->serialisation);
    json_put_number(json, "transfer", efficiency->transfer);
}

static void json_put_losses(struct json_writer *json, const struct efficiency *efficiency) {
    json_begin_object(json, "losses");
    for (size_t factor = 0; factor < FACTORS; factor++)
        json_put_number(json, factor_names[factor].key, efficiency->losses[factor]);
    json_put_number(json, "mpi_late_in_turns", efficiency->turns_loss);
    json_put_number(json, "mpi_transfer", efficiency->transfer_loss);
    json_end_object(json);
}

void json_put_devices(struct json_writer *json, const struct gpu_summary *gpu) {
    if (!gpu->exists)
        return;
    json_put_number(json, "device_efficiency", gpu->efficiency.device);
    json_put_number(json, "device_load_balance", gpu->efficiency.load_balance);
    json_put_number(json, "device_transfer", gpu->efficiency.transfer);
    json_put_number(json, "device_orchestration", gpu->efficiency.orchestration);
    json_put_number(json, "offload_efficiency", gpu->offload);
}

static void print_time(struct printer *printer, const struct efficiency *efficiency,
                       const char *title, double seconds, const char *meaning) {
    struct buffer value = {0};
    struct buffer line = {0};
    if (isnan(seconds)) {
        buffer_add_text(&value, "unknown");
    } else {
        buffer_add_rounded(&value, seconds, decimals_for(efficiency->greatest_useful));
        buffer_add_text(&value, " s");
    }
    buffer_printf(&line, "%-22s %12s  %s", title, buffer_text(&value),
                  isnan(seconds) ? "" : meaning);
    printer_put_line(printer, STYLE_PLAIN, &line);
    array_free(&value);
    array_free(&line);
}

static void print_times(struct printer *printer, const struct efficiency *efficiency) {
    struct buffer whose = {0};
    buffer_add_text(&whose, "outside MPI, OpenMP and waiting");
    if (efficiency->busiest)
        buffer_printf(&whose, "; %s %u thread %u", rank_noun(efficiency->busiest->has_no_rank),
                      efficiency->busiest->rank, efficiency->busiest->thread);
    print_time(printer, efficiency, "Elapsed time", efficiency->elapsed,
               efficiency->is_elapsed_from_traces ? "what the traces span"
                                                  : "the longest thread's");
    print_time(printer, efficiency, "Greatest useful time", efficiency->greatest_useful,
               buffer_text(&whose));
    print_time(printer, efficiency, "Mean useful time", efficiency->mean_useful, "");
    array_free(&whose);
}

/* Either percentage may be NaN. */
static void print_factor(struct printer *printer, const char *title, double percent, double loss,
                         const char *meaning) {
    struct buffer values[2] = {0};
    struct buffer line = {0};
    if (!isnan(percent))
        buffer_add_percent(&values[0], percent);
    if (!isnan(loss))
        buffer_add_percent(&values[1], loss);
    buffer_printf(&line, "%-22s %12s %6s  %s", title, buffer_text(&values[0]),
                  buffer_text(&values[1]), meaning);
    if (!isnan(percent) || !isnan(loss))
        printer_put_line(printer, STYLE_PLAIN, &line);
    array_free(&values[0]);
    array_free(&values[1]);
    array_free(&line);
}

static void print_factors(struct printer *printer, const struct efficiency *efficiency,
                          bool has_gpu) {
    bool has_elapsed = !isnan(efficiency->elapsed);
    double parallel = has_elapsed ? efficiency->parallel : efficiency->parallel_on_cpu;
    if (isnan(efficiency->parallel_on_cpu))
        return;
    struct buffer line = {0};
    printer_end_line(printer);
    buffer_printf(&line, "%35s %6s", "Efficiency", "Loss");
    printer_put_line(printer, STYLE_BOLD, &line);
    array_free(&line);
    for (size_t factor = 0; factor < FACTORS; factor++) {
        print_factor(printer, factor_names[factor].title, efficiency->factors[factor],
                     efficiency->losses[factor], factor_meanings[factor]);
        if (factor != FACTOR_MPI_COMMUNICATION)
            continue;
        double unknown =
            efficiency->losses[factor] - efficiency->turns_loss - efficiency->transfer_loss;
        bool is_replayed = !isnan(efficiency->transfer);
        print_factor(printer, is_replayed ? "  serialisation" : "  late in turns",
                     efficiency->serialisation, efficiency->turns_loss,
                     "it waits for another rank's work");
        print_factor(printer, "  transfer", efficiency->transfer, efficiency->transfer_loss,
                     is_replayed ? "what an ideal network would save"
                                 : "all ranks are in MPI at once");
        print_factor(printer, "  other", NAN, unknown,
                     is_replayed ? "start-up"
                                 : "start-up, and waits that the traces do not explain");
    }
    print_factor(printer,
                 !has_elapsed ? "While on the CPU"
                 : has_gpu    ? "Host efficiency"
                              : "Parallel efficiency",
                 parallel, 100 - parallel, "the product, and the sum");
}

static void print_devices(struct printer *printer, const struct gpu_summary *gpu) {
    const struct device_efficiency *of = &gpu->efficiency;
    printer_end_line(printer);
    if (!gpu->devices.are_traced) {
        printer_put(printer, STYLE_YELLOW, "The efficiency of the GPUs needs traces (hpcrun -t).");
        printer_end_line(printer);
    }
    print_factor(printer, "Device load balance", of->load_balance, NAN,
                 "GPUs compute for unequal times");
    print_factor(printer, "Device transfer", of->transfer, NAN,
                 "a busy GPU copies or communicates");
    print_factor(printer, "Device orchestration", of->orchestration, NAN,
                 "even the busiest GPU is idle");
    print_factor(printer, "Device efficiency", of->device, 100 - of->device,
                 "their product: the mean time in kernels that compute");
    print_factor(printer, "Offload efficiency", gpu->offload, NAN,
                 "the host's time outside GPU calls");
}

static const char *remark_on(const struct efficiency *efficiency, const struct run *run) {
    if (run->has_sums)
        return "The input holds only sums, and efficiencies need the time of each thread.";
    if (efficiency->metric == NO_METRIC)
        return "The run has no time of its threads. Measure it with hpcrun -e REALTIME.";
    if (isnan(efficiency->elapsed))
        return "CPU time does not tell elapsed time. Measure with hpcrun -e REALTIME, or trace "
               "with -t.";
    if (!efficiency->is_parallel && efficiency->threads > 1)
        return "These threads ran one after another, or belong to several programs.";
    return NULL;
}

static void print_text(struct printer *printer, struct metric_costs *costs,
                       const struct efficiency *efficiency, const struct gpu_summary *gpu) {
    section_print_heading(printer, costs);
    printer_end_line(printer);
    print_times(printer, efficiency);
    if (!gpu->exists || efficiency->threads > 1)
        print_factors(printer, efficiency, gpu->exists);
    if (gpu->exists)
        print_devices(printer, gpu);
    const char *remark = remark_on(efficiency, costs->run);
    if (!remark && !efficiency->busiest)
        remark = "Each figure is the mean over the runs.";
    if (remark) {
        printer_end_line(printer);
        printer_put(printer, STYLE_YELLOW, remark);
        printer_end_line(printer);
    }
}

void report_efficiency(struct printer *printer, struct answer *answer) {
    struct metric_costs *costs = &answer->costs;
    struct efficiency efficiency = answer->efficiency;
    if (printer->options.is_json) {
        struct json_writer json;
        section_begin_json(&json, printer, costs);
        json_put_efficiency(&json, &efficiency);
        json_put_losses(&json, &efficiency);
        json_put_devices(&json, &answer->gpu);
        section_end_json(&json);
    } else if (printer->options.is_csv) {
        struct table table = {.items = &efficiency, .count = 1};
        for (size_t i = 0; i < LENGTH(fields); i++)
            table_add(&table, fields[i].key, CELL_COUNT, fields[i].offset);
        for (size_t factor = 0; factor < FACTORS; factor++)
            table_add(&table, factor_names[factor].key, CELL_COUNT,
                      AT(factors) + factor * sizeof(double));
        table_add(&table, "serialisation", CELL_COUNT, AT(serialisation));
        table_add(&table, "transfer", CELL_COUNT, AT(transfer));
        table_print_csv(&table, printer);
    } else {
        print_text(printer, costs, &efficiency, &answer->gpu);
    }
}
