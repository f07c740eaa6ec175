#include "base/output.h"

#include "base/file.h"
#include "base/old_glibc.h"
#include "base/output_guard.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/falloc.h>
#include <linux/magic.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    DRAIN_SIZE = 256 * 1024,
    PIPE_SIZE = 1024 * 1024,
    RESERVED_AT_ONCE = 4 << 20,
};

/* The temporary files that exist. A signal handler reads the list, hence a spin lock that
 * is only taken with signals blocked. */
struct unfinished_file {
    const char *path;
    struct unfinished_file *previous, *next;
};

static struct unfinished_file *unfinished;
static atomic_flag unfinished_lock = ATOMIC_FLAG_INIT;

static sigset_t lock_unfinished(void) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    while (atomic_flag_test_and_set(&unfinished_lock))
        sched_yield();
    return before;
}

static void unlock_unfinished(const sigset_t *before) {
    atomic_flag_clear(&unfinished_lock);
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

static void remove_unfinished(void) {
    sigset_t before = lock_unfinished();
    for (const struct unfinished_file *file = unfinished; file; file = file->next)
        unlink(file->path);
    unlock_unfinished(&before);
}

static void end_by_signal(int number) {
    remove_unfinished();
    raise(number);
}

static void arrange_cleanup(void) {
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM};
    const struct sigaction action = {.sa_handler = end_by_signal, .sa_flags = (int)SA_RESETHAND};
    atexit(remove_unfinished);
    for (size_t i = 0; i < LENGTH(fatal); i++) {
        struct sigaction current;
        if (sigaction(fatal[i], NULL, &current) == 0 && current.sa_handler == SIG_DFL)
            sigaction(fatal[i], &action, NULL);
    }
}

static void remember(struct output *output) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, arrange_cleanup);
    struct unfinished_file *file = output->unfinished = allocate(1, sizeof *file);
    sigset_t before = lock_unfinished();
    *file = (struct unfinished_file){output->temporary, .next = unfinished};
    if (unfinished)
        unfinished->previous = file;
    unfinished = file;
    unlock_unfinished(&before);
}

static void release(struct output *output) {
    struct unfinished_file *file = output->unfinished;
    if (file) {
        sigset_t before = lock_unfinished();
        *(file->previous ? &file->previous->next : &unfinished) = file->next;
        if (file->next)
            file->next->previous = file->previous;
        unlock_unfinished(&before);
    }
    free(file);
    free(output->path);
    free(output->temporary);
    array_free(&output->pending);
    *output = (struct output){.descriptor = -1};
}

static void open_temporary(struct output *output) {
    static atomic_uint serial;
    char *directory = path_directory(output->path);
    do {
        replace_string(&output->temporary,
                       format_string("%s/.hpc-%ld-%u.tmp", directory, (long)getpid(), serial++));
        output->descriptor = open(output->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (output->descriptor < 0 && errno == EEXIST);
    free(directory);
    remember(output);
}

/* A link is followed, as a shell's redirection would, and what it names is replaced. */
static void open_named(struct output *output) {
    struct stat status;
    bool exists = stat(output->path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) {
        output->descriptor = open(output->path, O_WRONLY | O_CLOEXEC);
        return;
    }
    char *real = exists ? realpath(output->path, NULL) : NULL;
    if (real)
        replace_string(&output->path, real);
    output->is_named_by_user = true;
    open_temporary(output);
    if (exists && output->descriptor >= 0)
        fchmod(output->descriptor, status.st_mode & 0777);
}

static bool check_open(struct output *output, const char *path, struct error *error) {
    if (output->descriptor >= 0)
        return true;
    error_set_errno(error, path);
    release(output);
    return false;
}

bool output_open(struct output *output, const char *path, struct error *error) {
    bool is_standard = !path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
    *output = (struct output){.descriptor = STDOUT_FILENO};
    if (!is_standard && !output_guard_check(path, error))
        return false;
    output->path = copy_string(is_standard ? "standard output" : path);
    if (is_standard) {
        fcntl(STDOUT_FILENO, F_SETPIPE_SZ, PIPE_SIZE); /* fails harmlessly on anything else */
        return true;
    }
    open_named(output);
    return check_open(output, path, error);
}

bool output_open_replacing(struct output *output, const char *path, struct error *error) {
    *output = (struct output){.path = copy_string(path)};
    open_temporary(output);
    return check_open(output, path, error);
}

bool output_open_shared(struct output *output, const char *path, struct error *error) {
    *output = (struct output){.path = copy_string(path)};
    output->descriptor = open(path, O_WRONLY | O_CLOEXEC);
    return check_open(output, path, error);
}

bool write_fully(int descriptor, struct bytes bytes) {
    for (size_t done = 0; done < bytes.size;) {
        ssize_t written = write(descriptor, bytes.data + done, bytes.size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written < 0 ? 0 : (size_t)written;
    }
    return true;
}

bool output_flush(struct output *output, struct error *error) {
    struct bytes pending = buffer_bytes(&output->pending);
    output->pending.count = 0;
    return write_fully(output->descriptor, pending) || fail_errno(error, output->path);
}

bool output_drain(struct output *output, struct error *error) {
    return output->pending.count < DRAIN_SIZE || output_flush(output, error);
}

bool output_write(struct output *output, struct bytes bytes, struct error *error) {
    return output_flush(output, error) &&
           (write_fully(output->descriptor, bytes) || fail_errno(error, output->path));
}

bool output_write_at(const struct output *output, struct bytes bytes, uint64_t position,
                     struct error *error) {
    for (size_t done = 0; done < bytes.size;) {
        ssize_t written = pwrite(output->descriptor, bytes.data + done, bytes.size - done,
                                 (off_t)(position + done));
        if (written < 0 && errno != EINTR)
            return fail_errno(error, output->path);
        done += written < 0 ? 0 : (size_t)written;
    }
    return true;
}

/* Elsewhere reserving may cost a request to a server, or switch compression off. */
static bool is_on_ext4(int descriptor) {
    struct statfs system;
    return fstatfs(descriptor, &system) == 0 && system.f_type == EXT4_SUPER_MAGIC;
}

/* A failure is left for the write to meet. */
void output_reserve(struct output *output, uint64_t end) {
    if (end <= MAX(output->reserved_end, RESERVED_AT_ONCE) || !output->temporary)
        return;
    if (!output->reserved_end)
        output->has_reserve = is_on_ext4(output->descriptor);
    uint64_t start = end - end % RESERVED_AT_ONCE;
    output->reserved_end = start + RESERVED_AT_ONCE;
    if (output->has_reserve)
        fallocate(output->descriptor, FALLOC_FL_KEEP_SIZE, (off_t)start, RESERVED_AT_ONCE);
}

static bool release_reserve(const struct output *output, struct error *error) {
    struct stat status;
    return !output->has_reserve ||
           (fstat(output->descriptor, &status) == 0 &&
            ftruncate(output->descriptor, status.st_size) == 0) ||
           fail_errno(error, output->path);
}

bool output_set_aside(struct output *output, struct error *error) {
    bool done = output_flush(output, error) && release_reserve(output, error);
    /* Network file systems report a full disk as late as this. */
    if (close(output->descriptor) != 0 && done)
        done = fail_errno(error, output->path);
    output->descriptor = -1;
    return done;
}

bool output_commit(struct output *output, struct error *error) {
    bool done = output->descriptor < 0 || output_set_aside(output, error);
    if (done && output->is_named_by_user)
        done = output_guard_check_origins(output->path, error);
    if (done && output->temporary && rename(output->temporary, output->path) != 0)
        done = fail_errno(error, output->path);
    if (!done && output->temporary)
        unlink(output->temporary);
    release(output);
    return done;
}

bool output_commit_synced(struct output *output, struct error *error) {
    if (output_flush(output, error) &&
        (fsync(output->descriptor) == 0 || fail_errno(error, output->path)))
        return output_commit(output, error);
    output_abandon(output);
    return false;
}

void output_abandon(struct output *output) {
    if (output->path && output->descriptor >= 0 && output->descriptor != STDOUT_FILENO)
        close(output->descriptor);
    if (output->temporary)
        unlink(output->temporary);
    release(output);
}

bool output_whole_file(const char *path, struct bytes contents, struct error *error) {
    struct output output;
    if (!output_open(&output, path, error))
        return false;
    if (output_write(&output, contents, error))
        return output_commit(&output, error);
    output_abandon(&output);
    return false;
}

bool directory_create(const char *path, struct error *error) {
    if (!output_guard_check(path, error))
        return false;
    if (path_is_directory(path))
        return true;
    char *prefix = copy_string(path);
    for (char *slash = prefix; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(prefix, 0777); /* a failure here shows in the last step */
        *slash = '/';
    }
    free(prefix);
    return mkdir(path, 0777) == 0 || (errno == EEXIST && path_is_directory(path)) ||
           fail_errno(error, path);
}

struct output *staging_open(struct staging *staging, const char *name, struct error *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct output *output = allocate(1, sizeof *output);
    pthread_mutex_lock(&lock);
    array_push(&staging->outputs, output);
    pthread_mutex_unlock(&lock);
    char *path = path_join(staging->directory, name);
    bool is_open = output_open_replacing(output, path, error);
    free(path);
    return is_open ? output : NULL;
}

bool staging_commit(struct staging *staging, struct error *error) {
    for (size_t i = staging->outputs.count; i-- > 0;) {
        if (!output_commit(staging->outputs.items[i], error))
            return false;
    }
    return true;
}

void staging_free(struct staging *staging) {
    for (size_t i = 0; i < staging->outputs.count; i++) {
        output_abandon(staging->outputs.items[i]);
        free(staging->outputs.items[i]);
    }
    array_free(&staging->outputs);
}
