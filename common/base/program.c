#include "base/program.h"

#include "base/file.h"
#include "base/lines.h"
#include "base/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns 0 or an error number. */
static int start(const char *const *words, int output, int remarks, pid_t *child) {
    struct string_list arguments = {0};
    string_list_add(&arguments, words[0]);
    for (size_t i = 1; words[i]; i++)
        string_list_add(&arguments, words[i]);
    array_push(&arguments, NULL);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, remarks, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    int cause = posix_spawnp(child, words[0], &actions, NULL, arguments.items, environ);
    posix_spawn_file_actions_destroy(&actions);
    string_list_free(&arguments);
    return cause;
}

static bool ended_well(pid_t child) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0) {
        if (errno != EINTR)
            return false;
    }
    return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

static bool fail_with_remark(const char *program, struct bytes remarks, struct error *error) {
    struct lines lines = lines_over(remarks);
    struct bytes line;
    if (!lines_next(&lines, &line))
        return fail(error, "%s failed", program);
    return fail(error, "%s failed: %.*s", program, (int)line.size, (const char *)line.data);
}

/* The remarks go to a file, which unlike a second pipe cannot fill up and block the program. */
bool program_run(const char *name, const char *const *words, const char *remedy,
                 struct buffer *output, struct buffer *remarks, struct error *error) {
    struct spool kept = {0};
    int ends[2];
    if (!spool_create_file(&kept, error) ||
        (pipe2(ends, O_CLOEXEC) != 0 && !fail_errno(error, "cannot make a pipe"))) {
        spool_close(&kept);
        return false;
    }
    pid_t child;
    int cause = start(words, ends[1], kept.descriptor, &child);
    close(ends[1]);
    bool done = cause ? fail(error, "cannot run %s: %s; %s", words[0], strerror(cause), remedy)
                      : file_read_descriptor(ends[0], output) || fail_errno(error, words[0]);
    close(ends[0]);
    bool has_succeeded = !cause && ended_well(child);
    remarks->count = 0;
    if (lseek(kept.descriptor, 0, SEEK_SET) == 0)
        file_read_descriptor(kept.descriptor, remarks);
    spool_close(&kept);
    return done && (has_succeeded || fail_with_remark(name, buffer_bytes(remarks), error));
}
