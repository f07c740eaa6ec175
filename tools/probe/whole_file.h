/* Files that appear whole or not at all, and the one message that the library may print. It avoids
 * stdio streams, which belong to the program: a forked child would flush them a second time. */
#ifndef PROBE_WHOLE_FILE_H
#define PROBE_WHOLE_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

struct whole_file {
    int descriptor;
    int error;        /* the first errno; later output is dropped */
    const char *path; /* the caller's */
    char temporary[PATH_MAX];
    size_t count;
    char pending[32 * 1024];
};

/* Any failure is kept for whole_file_commit(), which reports it and must always follow. */
void whole_file_open(struct whole_file *file, const char *directory, const char *path);
void whole_file_add(struct whole_file *file, const char *text);
__attribute__((format(printf, 2, 3))) void
whole_file_printf(struct whole_file *file, const char *format, ...); /* for up to 255 bytes */
bool whole_file_commit(struct whole_file *file);

/* A new hidden name in the directory; false if it is too long. The second also creates the file,
 * and returns what open() does. */
bool file_name_temporary(const char *directory, char path[static PATH_MAX]);
int file_create_temporary(const char *directory, char path[static PATH_MAX]);

/* As much of a file as fits, as a string; empty if it cannot be read. Returns its length. */
size_t file_read_start(const char *path, char *text, size_t size);

/* Fills `absolute`, of PATH_MAX bytes, so that it names the same file after a chdir. */
void file_make_absolute(const char *path, char *absolute);

/* Only a process's first failure is printed: a thousand threads would fail alike. Returns false. */
bool report_failure(const char *path, int error);

#endif
