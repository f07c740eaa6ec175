#include "driver/task.h"

#include "base/file.h"
#include "base/launchers.h"
#include "base/message.h"
#include "base/number.h"
#include "base/output.h"
#include "driver/process.h"
#include "stream/shards.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

static bool parse_number(const char *text, unsigned *number) {
    return text && parse_u32(bytes_of_string(text), number);
}

bool task_find_place(struct task_place *place) {
    for (size_t i = 0; i < LENGTH(launcher_variables); i++) {
        *place = (struct task_place){0};
        if (parse_number(getenv(launcher_variables[i].rank), &place->number) &&
            (!launcher_variables[i].size ||
             parse_number(getenv(launcher_variables[i].size), &place->count)))
            return true;
    }
    return false;
}

void task_forget_place(void) {
    for (size_t i = 0; i < LENGTH(launcher_variables); i++)
        unsetenv(launcher_variables[i].rank);
}

/* The file holds the number of shards, the working directory, and each command's number of words
 * and its words. */
struct task_file {
    unsigned shards;
    char *directory;
    struct pipeline commands;
    char *work;
};

bool task_write_file(const char *path, const struct pipeline *commands, unsigned shards,
                     struct error *error) {
    char *directory = getcwd(NULL, 0);
    if (!directory)
        return fail_errno(error, "the working directory");
    struct buffer contents = {0};
    buffer_add_le32(&contents, shards);
    buffer_add_le_string(&contents, directory);
    for (size_t i = 0; i < commands->commands.count; i++) {
        const struct string_list *words = &commands->commands.items[i];
        buffer_add_le32(&contents, (uint32_t)words->count);
        for (size_t word = 0; word < words->count; word++)
            buffer_add_le_string(&contents, words->items[word]);
    }
    bool done = output_whole_file(path, buffer_bytes(&contents), error);
    array_free(&contents);
    free(directory);
    return done;
}

static bool read_task_file(const char *path, struct task_file *file, struct error *error) {
    struct buffer contents = {0};
    if (!file_read(path, &contents, error))
        return false;
    struct cursor cursor = cursor_over(buffer_bytes(&contents));
    file->work = path_directory(path);
    file->shards = cursor_le32(&cursor);
    file->directory = cursor_copy_le_string(&cursor);
    for (uint32_t count; (count = cursor_le32(&cursor)) > 0 && count <= cursor_left(&cursor);) {
        struct string_list words = {0};
        while (words.count < count)
            array_push(&words, cursor_copy_le_string(&cursor));
        array_push(&file->commands.commands, words);
    }
    array_free(&contents);
    return file->commands.commands.count || fail(error, "%s: not a task", path);
}

char *task_file_path(const char *work, struct task_place place, const char *suffix) {
    return format_string("%s/%u-of-%u%s", work, place.number, place.count, suffix);
}

char *task_output_path(const char *work, struct task_place place, size_t command) {
    return format_string("%s/%u-of-%u.%zu.cct", work, place.number, place.count, command);
}

/* Gives -1 after an error. */
static int open_input(const struct task_file *file, size_t command, struct task_place place,
                      struct error *error) {
    char *path =
        command ? task_output_path(file->work, place, command - 1) : copy_string("/dev/null");
    int input = open(path, O_RDONLY | O_CLOEXEC);
    if (input < 0)
        error_set_errno(error, path);
    free(path);
    return input;
}

/* Gives the exit status, or -1 after a signal. */
static int run_command(const struct task_file *file, size_t command, struct task_place place) {
    const struct string_list *given = &file->commands.commands.items[command];
    struct error error;
    int input = open_input(file, command, place, &error);
    if (input < 0)
        return message_failure(&error);
    struct string_list words = {0};
    string_list_add(&words, given->items[0]);
    array_push(&words, format_string("--block=%u/%u", place.number, place.count));
    string_list_add(&words, "--output");
    array_push(&words, task_output_path(file->work, place, command));
    for (size_t i = 1; i < given->count; i++)
        string_list_add(&words, given->items[i]);
    int status = process_run(&words, (struct process_files){input, STDOUT_FILENO, STDERR_FILENO});
    string_list_free(&words);
    close(input);
    return status < 0 ? status : process_explain(given->items[0], status);
}

static bool leave_file(const struct task_file *file, struct task_place place, const char *suffix,
                       uint8_t status, struct error *error) {
    char *path = task_file_path(file->work, place, suffix);
    bool done = output_whole_file(path, (struct bytes){&status, 1}, error);
    free(path);
    return done;
}

static bool run_shard(const struct task_file *file, struct task_place place, struct error *error) {
    char *path = task_file_path(file->work, place, ".log");
    int log = open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
    bool done = log >= 0 || errno == EEXIST || fail_errno(error, path);
    free(path);
    if (log < 0)
        return done && leave_file(file, place, ".twice", 0, error);
    int own_errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    dup2(log, STDERR_FILENO);
    close(log);
    int status = 0;
    for (size_t i = 0; status == 0 && i < file->commands.commands.count; i++)
        status = run_command(file, i, place);
    if (own_errors >= 0) {
        dup2(own_errors, STDERR_FILENO);
        close(own_errors);
    }
    return status < 0 || leave_file(file, place, ".status", (uint8_t)status, error);
}

static bool run_own_shard(const struct task_file *file, struct error *error) {
    struct task_place place;
    if (!task_find_place(&place))
        return fail(error, "the launcher gave a task neither an argument nor a number; see "
                           "hpc-load(1)");
    if (!place.count)
        place.count = file->shards;
    if (!place.count)
        return fail(error, "this launcher does not tell its tasks how many they are; give that "
                           "number with --shards");
    if (place.number >= place.count)
        return fail(error, "--shards is %u, but the launcher started more tasks", place.count);
    return run_shard(file, place, error);
}

bool task_run(const char *path, char *const *shards, size_t shard_count, struct error *error) {
    static struct task_file file;
    free(process_tool_path("")); /* found before the working directory changes */
    if (!read_task_file(path, &file, error))
        return false;
    if (chdir(file.directory) != 0)
        return fail_errno(error, file.directory);
    for (size_t i = 0; i < shard_count; i++) {
        struct task_place place;
        if (!shard_parse(shards[i], &place.number, &place.count))
            return fail(error, "the launcher gave a task '%s' in place of I/N", shards[i]);
        if (!run_shard(&file, place, error))
            return false;
    }
    return shard_count || run_own_shard(&file, error);
}
