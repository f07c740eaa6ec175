#include "driver/process.h"

#include "base/file.h"
#include "base/message.h"
#include "base/old_glibc.h"
#include "base/output.h"

#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static bool holds_signals;
static sigset_t held_signals;

#if __GLIBC_PREREQ(2, 16)

/* Unlike /proc/self/exe, this is there in a chroot too. */
static const char *own_path(void) {
    return (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
}
#else
static const char *own_path(void) {
    return "/proc/self/exe";
}
#endif

char *process_tool_path(const char *name) {
    static char *directory;
    if (!directory) {
        char *self = realpath(own_path(), NULL);
        directory = path_directory(self ? self : "");
        free(self);
    }
    return path_join(directory, name);
}

void process_add_tool(struct string_list *words, const char *name) {
    string_list_add(words, name);
    if (message_verbosity() != VERBOSITY_NORMAL)
        string_list_add(words, message_verbosity() == VERBOSITY_QUIET ? "-q" : "-v");
}

/* A child takes all signals. If it feeds a pipe of ours, SIGPIPE must end it silently, as the cause
 * lies further on. */
static void reset_signals(posix_spawnattr_t *attributes, bool feeds_pipe) {
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_init(attributes);
    posix_spawnattr_setsigmask(attributes, &signals);
    if (feeds_pipe)
        sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(attributes, &signals);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
}

pid_t process_start(const struct string_list *words, struct process_files files,
                    struct error *error) {
    const int descriptors[] = {files.input, files.output, files.errors};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < (int)LENGTH(descriptors); i++) {
        if (descriptors[i] != i)
            posix_spawn_file_actions_adddup2(&actions, descriptors[i], i);
    }
    posix_spawnattr_t attributes;
    reset_signals(&attributes, files.output != STDOUT_FILENO);
    signal(SIGCHLD, SIG_DFL); /* were it ignored, there would be no status to wait for */

    char *path = process_tool_path(words->items[0]);
    char **arguments = allocate(words->count + 1, sizeof *arguments);
    memcpy(arguments, words->items, words->count * sizeof *arguments);
    pid_t pid;
    errno = posix_spawn(&pid, path, &actions, &attributes, arguments, environ);
    if (errno) {
        error_set_errno(error, path);
        pid = 0;
    }
    free(arguments);
    free(path);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return pid;
}

static void release_signals(void) {
    sigprocmask(SIG_UNBLOCK, &held_signals, NULL);
}

void process_hold_signals(void) {
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM};
    if (holds_signals)
        return;
    holds_signals = true;
    sigemptyset(&held_signals);
    sigaddset(&held_signals, SIGCHLD);
    for (size_t i = 0; i < LENGTH(fatal); i++) {
        struct sigaction current;
        if (sigaction(fatal[i], NULL, &current) == 0 && current.sa_handler != SIG_IGN)
            sigaddset(&held_signals, fatal[i]);
    }
    sigprocmask(SIG_BLOCK, &held_signals, NULL);
    atexit(release_signals);
}

pid_t process_wait_any(int *wait_status) {
    process_hold_signals();
    sigset_t fatal = held_signals;
    sigdelset(&fatal, SIGCHLD);
    for (;;) {
        /* Ctrl-C reaches the children too, and then their end is not to be reported. */
        siginfo_t child = {0};
        if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0)
            return 0;
        int number = child.si_pid ? sigtimedwait(&fatal, NULL, &(struct timespec){0})
                                  : sigwaitinfo(&held_signals, NULL);
        if (number > 0 && number != SIGCHLD) {
            raise(number); /* for release_signals() */
            return 0;
        }
        if (child.si_pid) {
            *wait_status = process_wait(child.si_pid);
            return child.si_pid;
        }
    }
}

int process_wait(pid_t pid) {
    int wait_status = 0;
    while (waitpid(pid, &wait_status, 0) < 0 && errno == EINTR)
        continue;
    return wait_status;
}

int process_stop(pid_t pid) {
    kill(pid, SIGTERM);
    return process_wait(pid);
}

static pid_t parent_of(const char *process) {
    char *path = format_string("/proc/%s/stat", process);
    struct buffer line = {0};
    struct error gone;
    /* "PID (NAME) STATE PARENT ...", where the name may have any characters. */
    const char *end = file_read(path, &line, &gone) ? strrchr(buffer_text(&line), ')') : NULL;
    pid_t parent =
        end && strlen(end) > strlen(") S") ? (pid_t)strtol(end + strlen(") S"), NULL, 10) : 0;
    array_free(&line);
    free(path);
    return parent;
}

/* Returns whether there were any. */
static bool stop_children(void) {
    struct string_list processes = {0};
    ARRAY(pid_t) children = {0};
    struct error unmounted;
    directory_list("/proc", &processes, &unmounted);
    for (size_t i = 0; i < processes.count; i++) {
        pid_t pid = (pid_t)strtol(processes.items[i], NULL, 10);
        if (pid > 0 && parent_of(processes.items[i]) == getpid() && kill(pid, SIGTERM) == 0)
            array_push(&children, pid);
    }
    for (size_t i = 0; i < children.count; i++)
        process_wait(children.items[i]);
    bool had_children = children.count > 0;
    array_free(&children);
    string_list_free(&processes);
    return had_children;
}

/* xargs and shell scripts end without ending what they started. So this process adopts those, and
 * ends them in turn. A process group would do that too, but takes the terminal from a launcher that
 * asks for a password. */
static void stop_with_descendants(pid_t pid) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    process_stop(pid);
    while (stop_children())
        continue;
}

int process_run(const struct string_list *words, struct process_files files) {
    struct error error;
    process_hold_signals();
    pid_t pid = process_start(words, files, &error);
    if (!pid) {
        message_error("%s", error.message);
        return -1;
    }
    int wait_status;
    for (pid_t ended; (ended = process_wait_any(&wait_status));) {
        if (ended == pid)
            return wait_status;
    }
    stop_with_descendants(pid);
    return -1;
}

int process_explain(const char *name, int wait_status) {
    if (WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGPIPE)
        return 128 + SIGPIPE;
    if (WIFSIGNALED(wait_status))
        message_error("%s was killed by signal %d (%s)", name, WTERMSIG(wait_status),
                      strsignal(WTERMSIG(wait_status)));
    else if (WEXITSTATUS(wait_status) > EXIT_BAD_USAGE)
        message_error("%s ended with status %d", name, WEXITSTATUS(wait_status));
    else
        return WEXITSTATUS(wait_status);
    return EXIT_BAD_INPUT;
}

enum {
    OPEN_DIRECTORIES = 32
};

static struct string_list directories;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status;
    (void)type;
    (void)place;
    remove(path);
    return 0;
}

void scratch_remove_all(void) {
    for (size_t i = 0; i < directories.count; i++)
        nftw(directories.items[i], remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
    string_list_free(&directories);
}

const char *scratch_create(const char *parent, struct error *error) {
    process_hold_signals();
    if (!directory_create(parent, error))
        return NULL;
    char *real = realpath(parent, NULL);
    char *path = real ? format_string("%s/.%s.XXXXXX", real, program_invocation_short_name) : NULL;
    free(real);
    if (!path || !mkdtemp(path)) {
        error_set_errno(error, parent);
        free(path);
        return NULL;
    }
    if (directories.count == 0)
        atexit(scratch_remove_all);
    array_push(&directories, path);
    return path;
}
