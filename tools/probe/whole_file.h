/* Files that appear whole or not at all, and the one message that the library may print. It avoids
 * stdio streams, which belong to the program: a forked child would flush them a second time. */
#ifndef PROBE_WHOLE_FILE_H
#define PROBE_WHOLE_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

struct whole_file {
    int descriptor;
    int error; /* the first errno; later output is dropped */
    char path[PATH_MAX], temporary[PATH_MAX];
    size_t count;
    char pending[32 * 1024];
};

/* Any failure is kept for whole_file_commit(), which reports it and must always follow. */
void whole_file_open(struct whole_file *file, const char *directory, const char *name);
void whole_file_add(struct whole_file *file, const char *text);
__attribute__((format(printf, 2, 3))) void whole_file_printf(struct whole_file *file, const char *format,
                                                       ...); /* for up to 255 bytes */
bool whole_file_commit(struct whole_file *file);

/* As much of a file as fits, as a string; empty if it cannot be read. */
void file_read_start(const char *path, char *text, size_t size);

/* Fills `absolute`, of PATH_MAX bytes, so that it names the same file after a chdir. */
void file_make_absolute(const char *path, char *absolute);

/* Only a process's first failure is printed: a thousand threads would fail alike. Returns false. */
bool report_failure(const char *path, int error);

#endif
