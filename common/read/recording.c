#include "read/recording.h"

#include "base/file.h"
#include "base/lines.h"
#include "base/text.h"
#include "format/perf/perf.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

bool path_is_recording(const char *path) {
    char *file = path_is_directory(path) ? path_join(path, "data") : copy_string(path);
    struct buffer start = {0};
    struct error unreadable; /* reported when the file is read as a profile */
    bool is_recording = path_is_file(file) &&
                        file_read_start(file, strlen(RECORDING_MAGIC), &start, &unreadable) &&
                        bytes_are(buffer_bytes(&start), RECORDING_MAGIC);
    array_free(&start);
    free(file);
    return is_recording;
}

bool name_suggests_recording(const char *name) {
    if (text_ends_with(name, ".data"))
        return strstr(name, "perf") != NULL;
    return text_starts_with(name, "perf.data.") && !text_ends_with(name, ".old");
}

/* hpc-overlay finds inlined calls far sooner than perf, which asks addr2line for each address. The
 * time is not asked for, since not every recording has it. Returns 0 or an error number. */
static int start_perf(const char *path, int output, int remarks, pid_t *child) {
    static const char *const words[] = {
        "perf",        "script",   "--fields",    "comm,pid,tid,period,event,ip,sym,symoff,dso",
        "--no-inline", "--header", "--max-stack", "1024",
        "--input"};
    struct string_list arguments = {0};
    for (size_t i = 0; i < LENGTH(words); i++)
        string_list_add(&arguments, words[i]);
    string_list_add(&arguments, path);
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

static bool judge_remarks(struct bytes remarks, bool has_succeeded, struct decoded *decoded,
                          struct error *error) {
    struct lines lines = lines_over(remarks);
    struct bytes line;
    if (!has_succeeded) {
        lines_next(&lines, &line);
        return fail(error, "perf script failed%s%.*s", line.size ? ": " : "", (int)line.size,
                    (const char *)line.data);
    }
    while (lines_next(&lines, &line)) {
        if (perf_tells_of_loss(line))
            decoded_warn(decoded, PERF_LOSS_WARNING);
    }
    return true;
}

static bool run_perf(const char *path, int remarks, struct buffer *text, bool *has_succeeded,
                     struct error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail_errno(error, "cannot make a pipe");
    pid_t child;
    int cause = start_perf(path, ends[1], remarks, &child);
    close(ends[1]);
    bool done = cause ? fail(error,
                             "it takes perf to read this recording: %s; where perf is installed, "
                             "save the output of perf script -F +pid",
                             strerror(cause))
                      : file_read_descriptor(ends[0], text) || fail_errno(error, "perf script");
    close(ends[0]);
    *has_succeeded = !cause && ended_well(child);
    return done;
}

bool recording_read(const char *path, struct buffer *text, struct decoded *decoded,
                    struct error *error) {
    int descriptor = memfd_create("perf's remarks", MFD_CLOEXEC);
    if (descriptor < 0)
        return fail_errno(error, "cannot make a temporary file");
    struct buffer remarks = {0};
    bool has_succeeded;
    bool done = run_perf(path, descriptor, text, &has_succeeded, error);
    if (done && lseek(descriptor, 0, SEEK_SET) == 0)
        file_read_descriptor(descriptor, &remarks);
    done = done && judge_remarks(buffer_bytes(&remarks), has_succeeded, decoded, error);
    array_free(&remarks);
    close(descriptor);
    return done;
}
