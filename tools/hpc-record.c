/* hpc-record: runs a program under perf, and leaves a small stream for each rank. */
#include "base/file.h"
#include "base/options.h"
#include "driver/perf_record.h"
#include "driver/rank_file.h"

static struct perf_record_request request = {.frequency = 250, .stack_size = 32768};
static const char *directory = "hpc-record-run";

static const struct flag flags[] = {
    {'o', "output", "DIR", FLAG_TEXT, &directory, "write to DIR (default: hpc-record-run)"},
    {'e', "event", "EVENT", FLAG_LIST, &request.events,
     "sample this event of perf (default: cpu-clock)"},
    {'F', "frequency", "N", FLAG_COUNT, &request.frequency,
     "take N samples a second (default: 250)"},
    {0, "stack-size", "BYTES", FLAG_COUNT, &request.stack_size,
     "copy this much of the stack for each sample (default: 32768)"},
    {0},
};

static const struct command command = {
    .name = "hpc-record",
    .operands = "PROGRAM [ARGUMENT...]",
    .summary = "Run a program under perf, and leave a profile with a trace for each rank.",
    .flags = flags,
    .failure_status = EXIT_NOT_RECORDED,
    .runs_a_program = true,
};

int main(int argc, char **argv) {
    struct operands words = options_parse(&command, argc, argv);
    if (words.count == 0)
        die_usage("name the program to run");
    if (request.frequency == 0)
        die_usage("--frequency takes a number above 0");
    if (request.stack_size < LEAST_STACK_COPY || request.stack_size > MOST_STACK_COPY)
        die_usage("--stack-size takes %d to %d", LEAST_STACK_COPY, MOST_STACK_COPY);
    request.program = words.items;

    static struct rank_file file;
    static struct perf_run run;
    static struct decoded decoded;
    struct error error;
    if (!rank_file_claim(&file, directory, &error))
        die(&error);
    int status = perf_run_start(&run, &request, &error);
    if (status != EXIT_SUCCESS) {
        rank_file_abandon(&file);
        message_error("%s", error.message);
        return status;
    }
    decoded_init(&decoded);
    bool is_kept = perf_run_read(&run, &decoded, &error);
    for (size_t i = 0; is_kept && i < decoded.warnings.count; i++)
        message_warning("%s: %s", file.path, decoded.warnings.items[i]);
    if (!is_kept || !(is_kept = rank_file_write(&file, &decoded, &error)))
        message_error("%s: %s", file.path, error.message);
    status = perf_run_wait(&run);
    return status == EXIT_SUCCESS && !is_kept ? EXIT_NOT_RECORDED : status;
}
