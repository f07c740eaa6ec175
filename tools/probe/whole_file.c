#include "whole_file.h"

#include "clock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool report_failure(const char *path, int error) {
    static pid_t reporter;
    if (reporter != getpid())
        dprintf(STDERR_FILENO, "hpcprobe: cannot write %s: %s\n", path, strerror(error));
    reporter = getpid();
    return false;
}

/* Process ids alone repeat across the hosts that share a directory. */
bool file_name_temporary(const char *directory, char path[static PATH_MAX]) {
    return snprintf(path, PATH_MAX, "%s/.hpcprobe-%d-%" PRIx64, directory, getpid(),
                    clock_nanoseconds(CLOCK_REALTIME)) < PATH_MAX;
}

int file_create_temporary(const char *directory, char path[static PATH_MAX]) {
    if (file_name_temporary(directory, path))
        return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    errno = ENAMETOOLONG;
    return -1;
}

void whole_file_open(struct whole_file *file, const char *directory, const char *path) {
    file->count = 0;
    file->path = path;
    file->descriptor = file_create_temporary(directory, file->temporary);
    file->error = file->descriptor < 0 ? errno : 0;
}

static void flush(struct whole_file *file) {
    for (size_t done = 0; done < file->count && !file->error;) {
        ssize_t written = write(file->descriptor, file->pending + done, file->count - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            file->error = errno;
    }
    file->count = 0;
}

void whole_file_add(struct whole_file *file, const char *text) {
    while (*text) {
        size_t size = strnlen(text, sizeof file->pending - file->count);
        memcpy(file->pending + file->count, text, size);
        file->count += size;
        text += size;
        if (file->count == sizeof file->pending)
            flush(file);
    }
}

void whole_file_printf(struct whole_file *file, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    whole_file_add(file, text);
}

bool whole_file_commit(struct whole_file *file) {
    if (file->descriptor >= 0) {
        flush(file);
        if (close(file->descriptor) != 0 && !file->error)
            file->error = errno;
        if (!file->error && rename(file->temporary, file->path) != 0)
            file->error = errno;
        if (file->error)
            unlink(file->temporary);
    }
    return !file->error || report_failure(file->path, file->error);
}

size_t file_read_start(const char *path, char *text, size_t size) {
    ssize_t count = 0;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor >= 0) {
        count = read(descriptor, text, size - 1);
        close(descriptor);
    }
    size_t length = count > 0 ? (size_t)count : 0;
    text[length] = '\0';
    return length;
}

void file_make_absolute(const char *path, char *absolute) {
    size_t size = strnlen(path, PATH_MAX - 1), start = 0;
    if (path[0] != '/' && size + 2 < PATH_MAX && getcwd(absolute, PATH_MAX - size - 1)) {
        start = strlen(absolute);
        absolute[start++] = '/';
    }
    memcpy(absolute + start, path, size);
    absolute[start + size] = '\0';
}
