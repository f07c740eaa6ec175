#include "driver/loader.h"

#include "base/output_guard.h"
#include "driver/peek.h"
#include "driver/process.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

static char standard_input[] = "-";
static char *const only_standard_input[] = {standard_input};

static bool needs_loading(struct operands paths) {
    for (size_t i = 0; i < paths.count; i++) {
        if (input_kind(paths.items[i]) == INPUT_MEASUREMENT)
            return true;
    }
    return read_options.lists.count > 0;
}

static void add_load_words(struct string_list *words, struct operands paths, bool reads) {
    struct flag_set *const *sets = reads ? FLAG_SETS(LOAD_FLAG_SETS) : FLAG_SETS(&derive_flags);
    process_add_tool(words, "hpc-load");
    string_list_add(words, "--no-summaries");
    for (; *sets; sets++)
        flag_set_add_words(*sets, words);
    string_list_add(words, "--");
    for (size_t i = 0; i < paths.count; i++)
        string_list_add(words, paths.items[i]);
}

struct operands loader_start(struct loader *loader, struct operands paths) {
    const struct operands piped = {only_standard_input, 1};
    *loader = (struct loader){0};
    if (paths.count == 0 && read_options.lists.count == 0)
        paths = piped;
    for (size_t i = 0; i < paths.count; i++)
        output_guard_add_input(paths.items[i]); /* they may have come from an option */
    bool reads = needs_loading(paths);
    const char *option = load_option_for_measurements();
    if (!reads && option)
        message_warning("--%s acts on measurements, and not on the stream %s", option,
                        paths.items[0]);
    if (!reads && derive_formulas.count == 0)
        return paths;

    struct error error;
    int ends[2];
    loader->saved_input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (pipe2(ends, O_CLOEXEC) != 0) {
        error_set_errno(&error, "cannot make a pipe");
        die(&error);
    }
    struct string_list words = {0};
    add_load_words(&words, paths, reads);
    loader->pid = process_start(&words, (struct process_files){0, ends[1], 2}, &error);
    string_list_free(&words);
    if (!loader->pid)
        die(&error);
    close(ends[1]);
    if (ends[0] != STDIN_FILENO) {
        dup2(ends[0], STDIN_FILENO);
        close(ends[0]);
    }
    return piped;
}

void loader_finish(struct loader *loader) {
    if (!loader->pid)
        return;
    /* hpc-load keeps its output open until it exits. If it has not, the reader gave up first. */
    struct pollfd input = {.fd = STDIN_FILENO};
    bool has_ended = poll(&input, 1, 0) == 1;
    int wait_status = has_ended ? process_wait(loader->pid) : process_stop(loader->pid);
    loader->pid = 0;
    close(STDIN_FILENO);
    if (loader->saved_input >= 0) {
        dup2(loader->saved_input, STDIN_FILENO);
        close(loader->saved_input);
    }
    int status = has_ended ? process_explain("hpc-load", wait_status) : EXIT_SUCCESS;
    if (status != EXIT_SUCCESS)
        exit(status == EXIT_BAD_USAGE ? status : message_failure_status());
}
