#include "driver/launcher.h"

#include "base/file.h"
#include "base/lines.h"
#include "base/message.h"
#include "base/names.h"
#include "base/output.h"
#include "base/text.h"
#include "base/workers.h"
#include "driver/process.h"
#include "driver/task.h"
#include "stream/shards.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

/* What became of a task. Those at fault are reported in this order. */
enum task_end {
    TASK_TWICE,
    TASK_FAILED,
    TASK_STOPPED,
    TASK_ABSENT,
    TASK_DONE,
};

static const char *const task_faults[TASK_DONE] = {
    "these were given twice",
    "these failed",
    "these were stopped before their end",
    "these never ran",
};

struct phase {
    const char *work;
    unsigned count; /* of the tasks that the launcher meant to start */
    struct names messages;
    struct shard_numbers at_fault[TASK_DONE];
    int status; /* the worst of the tasks' */
};

/* Launchers such as xargs read the shards from standard input. Gives -1 after an error. */
static int open_shard_list(const char *work, unsigned count, struct error *error) {
    struct buffer list = {0};
    for (unsigned i = 0; i < count; i++)
        buffer_printf(&list, "%u/%u\n", i, count);
    char *path = path_join(work, "shards");
    int descriptor = -1;
    if (output_whole_file(path, buffer_bytes(&list), error) &&
        (descriptor = open(path, O_RDONLY | O_CLOEXEC)) < 0)
        error_set_errno(error, path);
    free(path);
    array_free(&list);
    return descriptor;
}

/* GNU parallel hands its command to a shell once more. */
static bool needs_quoting(const char *command) {
    char *padded = format_string(" %s ", command);
    bool is_parallel = strstr(padded, " parallel ") || strstr(padded, "/parallel ");
    free(padded);
    return is_parallel;
}

/* Takes over the word. */
static void add_task_word(struct string_list *words, const char *command, char *word) {
    if (needs_quoting(command)) {
        struct buffer quoted = {0};
        buffer_add_shell_word(&quoted, word);
        replace_string(&word, buffer_text(&quoted));
    }
    array_push(words, word);
}

/* Gives the launcher's wait status, or -1 after a signal or a message. */
static int launch(const struct launcher *launcher, const struct pipeline *commands,
                  const char *work) {
    struct error error;
    char *task = path_join(work, "task");
    unsigned listed = workers_jobs_for(launcher->shards);
    int list = task_write_file(task, commands, launcher->shards, &error)
                   ? open_shard_list(work, listed, &error)
                   : -1;
    int wait_status = -1;
    if (list < 0) {
        message_error("%s", error.message);
    } else {
        struct string_list words = {0};
        string_list_add(&words, access("/bin/bash", X_OK) == 0 ? "/bin/bash" : "/bin/sh");
        string_list_add(&words, "-c");
        array_push(&words, format_string("%s \"$@\"", launcher->command));
        string_list_add(&words, "--launcher"); /* the shell's name in its messages */
        add_task_word(&words, launcher->command, process_tool_path("hpc-load"));
        add_task_word(&words, launcher->command, format_string(TASK_OPTION "%s", task));
        task_forget_place();
        wait_status = process_run(&words, (struct process_files){list, 2, 2});
        string_list_free(&words);
        close(list);
    }
    free(task);
    return wait_status;
}

/* Each task's log bears the count in its name. It stays 0 if no task ran. */
static bool count_tasks(struct phase *phase, struct error *error) {
    struct string_list names = {0};
    bool done = directory_list(phase->work, &names, error);
    for (size_t i = 0; done && i < names.count; i++) {
        const char *middle = strstr(names.items[i], "-of-");
        if (!middle || !text_ends_with(middle, ".log"))
            continue;
        unsigned count = (unsigned)strtoul(middle + strlen("-of-"), NULL, 10);
        if (phase->count && phase->count != count)
            done = fail(error, "the tasks disagree on how many they are");
        phase->count = count;
    }
    string_list_free(&names);
    return done;
}

static bool read_task_file(const struct phase *phase, unsigned number, const char *suffix,
                           struct buffer *contents) {
    struct error ignored;
    char *path = task_file_path(phase->work, (struct task_place){number, phase->count}, suffix);
    bool is_there = file_read(path, contents, &ignored);
    free(path);
    return is_there;
}

/* What every task says is shown once. */
static void show_messages(struct phase *phase, struct bytes log) {
    struct lines lines = lines_over(log);
    for (struct bytes line; lines_next_raw(&lines, &line);) {
        char *text = format_string("%.*s\n", (int)line.size, (const char *)line.data);
        size_t first_new = names_count(&phase->messages);
        if (names_add(&phase->messages, text) >= first_new)
            write_fully(STDERR_FILENO, bytes_of_string(text));
        free(text);
    }
}

static enum task_end examine_task(struct phase *phase, unsigned number, struct buffer *contents) {
    if (!read_task_file(phase, number, ".log", contents))
        return TASK_ABSENT;
    show_messages(phase, buffer_bytes(contents));
    if (read_task_file(phase, number, ".twice", contents))
        return TASK_TWICE;
    if (!read_task_file(phase, number, ".status", contents) || contents->count != 1)
        return TASK_STOPPED;
    if (contents->items[0] == EXIT_BAD_USAGE)
        phase->status = EXIT_BAD_USAGE;
    return contents->items[0] == EXIT_SUCCESS ? TASK_DONE : TASK_FAILED;
}

static void examine_tasks(struct phase *phase) {
    struct buffer text = {0};
    for (unsigned number = 0; number < phase->count; number++) {
        enum task_end end = examine_task(phase, number, &text);
        if (end != TASK_DONE)
            shard_numbers_add(&phase->at_fault[end], number);
    }
    array_free(&text);
    names_free(&phase->messages);
    for (enum task_end end = 0; end < TASK_DONE; end++) {
        if (phase->at_fault[end].count == 0)
            continue;
        shard_numbers_add_text(&phase->at_fault[end], "", &text);
        message_error("of %u tasks, %s: %s", phase->count, task_faults[end], buffer_text(&text));
        array_free(&text);
        phase->status = MAX(phase->status, EXIT_BAD_INPUT);
    }
}

static int judge_phase(struct phase *phase, unsigned shards, int wait_status) {
    int status = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
    struct error error;
    if (!count_tasks(phase, &error))
        return message_failure(&error);
    if (phase->count == 0) {
        message_error("no task ran; the launcher ended with status %d", status);
        return EXIT_BAD_INPUT;
    }
    if (shards && shards != phase->count) {
        message_error("--shards is %u, but %u tasks ran", shards, phase->count);
        return EXIT_BAD_USAGE;
    }
    examine_tasks(phase);
    if (phase->status != EXIT_SUCCESS || status == 0)
        return phase->status;
    message_error("the launcher ended with status %d", status);
    return EXIT_BAD_INPUT;
}

int launcher_run(struct launcher *launcher, const struct pipeline *commands,
                 struct string_list *outputs) {
    struct error error;
    struct phase phase = {.work = scratch_create(launcher->scratch, &error)};
    if (!phase.work)
        return message_failure(&error);
    int wait_status = launch(launcher, commands, phase.work);
    int status =
        wait_status < 0 ? EXIT_BAD_INPUT : judge_phase(&phase, launcher->shards, wait_status);
    if (status != EXIT_SUCCESS)
        return status;
    launcher->shards = phase.count;
    for (size_t command = 0; command < commands->commands.count; command++) {
        for (struct task_place place = {0, phase.count}; place.number < place.count; place.number++)
            array_push(outputs, task_output_path(phase.work, place, command));
    }
    return EXIT_SUCCESS;
}
