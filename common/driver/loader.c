#include "driver/loader.h"

#include "base/output_guard.h"
#include "driver/load.h"
#include "driver/peek.h"
#include "driver/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

static char standard_input[] = "-";
static char *const only_standard_input[] = {standard_input};

static bool read_for_comparison(struct run_loader *loader, struct run *run,
                                const struct run_request *request, struct error *error) {
    return loader_read_run((struct loader *)loader, run, request, error);
}

void loader_init(struct loader *loader) {
    loader->runs.read = read_for_comparison;
    load_options_init(&loader->options);
    partial_options_init(&loader->partial);
}

/* A copy of this process runs the pipeline, since something must watch its stages while this one
 * reads. The exit handlers that it inherits are not its own to run. */
static _Noreturn void watch_pipeline(struct load_plan *plan, const int ends[2]) {
    struct pipeline pipeline = {0};
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    process_hold_signals();
    close(ends[0]);
    if (ends[1] != STDOUT_FILENO) {
        dup2(ends[1], STDOUT_FILENO);
        close(ends[1]);
    }
    fcntl(STDOUT_FILENO, F_SETFD, 0);
    int status = load_run_tasks(plan);
    if (status == EXIT_SUCCESS) {
        load_add_commands(plan, &(struct string_list){0}, &pipeline);
        status = pipeline_run(&pipeline);
    }
    scratch_remove_all();
    _exit(status);
}

static void start_pipeline(struct loader *loader, struct load_plan *plan) {
    int ends[2];
    loader->saved_input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    loader->watcher = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (loader->watcher < 0)
        die_with("cannot start the pipeline: %s", strerror(errno));
    if (loader->watcher == 0)
        watch_pipeline(plan, ends);
    close(ends[1]);
    if (ends[0] != STDIN_FILENO) {
        dup2(ends[0], STDIN_FILENO);
        close(ends[0]);
    }
}

struct operands loader_start(struct loader *loader, struct operands paths) {
    const struct operands piped = {only_standard_input, 1};
    struct load_options *options = &loader->options;
    if (paths.count == 0 && options->read.lists.count == 0)
        paths = piped;
    bool reads = options->read.lists.count > 0;
    for (size_t i = 0; i < paths.count; i++) {
        output_guard_add_input(paths.items[i]); /* they may have come from an option */
        reads = reads || input_kind(paths.items[i]) == INPUT_MEASUREMENT;
    }
    const char *option = load_option_for_measurements(options);
    if (!reads && option)
        message_warning("--%s acts on measurements, and not on the stream %s", option,
                        paths.items[0]);
    if (!reads && options->summary.formulas.count == 0)
        return paths;

    struct load_options only_formulas = {.summary = options->summary};
    struct load_plan plan = {.options = reads ? options : &only_formulas};
    struct error error;
    load_plan_add(&plan, paths);
    if (!load_plan_check(&plan, &error) || !load_choose_scratch(&plan, NULL, &error))
        die_usage("%s", error.message);
    start_pipeline(loader, &plan);
    load_plan_free(&plan);
    return piped;
}

void loader_finish(struct loader *loader) {
    if (!loader->watcher)
        return;
    /* The watcher keeps its output open until it exits. If it has not, the reader gave up first. */
    struct pollfd input = {.fd = STDIN_FILENO};
    bool has_ended = poll(&input, 1, 0) == 1;
    int wait_status = has_ended ? process_wait(loader->watcher) : process_stop(loader->watcher);
    loader->watcher = 0;
    close(STDIN_FILENO);
    if (loader->saved_input >= 0) {
        dup2(loader->saved_input, STDIN_FILENO);
        close(loader->saved_input);
    }
    int status = has_ended ? process_explain("the pipeline", wait_status) : EXIT_SUCCESS;
    if (status != EXIT_SUCCESS)
        exit(status == EXIT_BAD_USAGE ? status : message_failure_status());
}

bool loader_read_run(struct loader *loader, struct run *run, const struct run_request *request,
                     struct error *error) {
    struct run_request streams = *request;
    streams.paths = loader_start(loader, request->paths);
    streams.takes_parts = loader->partial.takes_parts;
    bool is_read = run_read(run, &streams, error);
    loader_finish(loader);
    return is_read;
}

/* Parsing moves the operands behind the options. So --vs first becomes an operand, which keeps its
 * place among the others and is known by its address. */
void options_parse_sides(const struct command *command, int argc, char **argv,
                         struct operands sides[SIDES]) {
    static char divider[] = "";
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (strcmp(argv[i], "--vs") == 0)
            argv[i] = divider;
    }
    struct operands all = options_parse(command, argc, argv);
    sides[SIDE_A] = all;
    sides[SIDE_B] = (struct operands){0};
    for (size_t i = 0; i < all.count; i++) {
        if (all.items[i] != divider)
            continue;
        if (sides[SIDE_B].items || i == 0 || i + 1 == all.count)
            die_usage("--vs stands once, between the runs of A and those of B");
        sides[SIDE_A].count = i;
        sides[SIDE_B] = (struct operands){all.items + i + 1, all.count - i - 1};
    }
    refuse_repeated_input(sides, SIDES);
}

void refuse_repeated_input(const struct operands *lists, size_t count) {
    size_t found = 0;
    for (size_t list = 0; list < count; list++) {
        for (size_t i = 0; i < lists[list].count; i++)
            found += strcmp(lists[list].items[i], "-") == 0;
    }
    if (found > 1)
        die_usage("only one of the streams can be standard input");
}
