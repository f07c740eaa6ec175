/* Reading whole files and directories, and paths. Errors name the file. The caller frees returned
 * strings. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/buffer.h"
#include "base/string_list.h"

/* Replaces the buffer's contents; reuse one buffer for many files. "-" is standard input. */
bool file_read(const char *path, struct buffer *contents, struct error *error);

/* The same for at most the first `limit` bytes. */
bool file_read_start(const char *path, size_t limit, struct buffer *contents, struct error *error);

/* Refuses a file whose first bytes show that it is no text, so that a core file is not read whole.
 * Any other trouble, and a pipe, is left to whoever reads it. */
bool file_check_text(const char *path, struct error *error);

/* The same as file_read() for what is left of an open file or pipe. False leaves the cause in
 * errno. */
bool file_read_descriptor(int descriptor, struct buffer *contents);

/* The same for `length` bytes at `offset`, which must all be there. A length of 0 is the rest. */
bool file_read_slice(const char *path, uint64_t offset, uint64_t length, struct buffer *contents,
                     struct error *error);

/* Such a slice, open to be read in pieces. It borrows the path. */
struct file_slice {
    const char *path;
    int descriptor;
    uint64_t offset, length;
};

bool file_slice_open(struct file_slice *slice, const char *path, uint64_t offset, uint64_t length,
                     struct error *error);

/* Appends `most` bytes from position `start` of the slice, or as many as it has. */
bool file_slice_append(const struct file_slice *slice, uint64_t start, uint64_t most,
                       struct buffer *contents, struct error *error);
void file_slice_close(struct file_slice *slice);

/* Reads exactly `size` bytes. `name` is for messages. Safe from several threads. */
bool read_fully_at(int descriptor, const char *name, uint64_t position, void *into, size_t size,
                   struct error *error);

/* A whole file to keep for long, of which only a part may ever be looked at. It must not shrink
 * meanwhile. A pipe is read instead. */
struct mapped_file {
    struct bytes bytes;
    void *mapping;
    struct buffer copy;
};

bool file_map(const char *path, struct mapped_file *file, struct error *error);
void file_unmap(struct mapped_file *file);

/* Appends the names in a directory, sorted by bytes, without "." and ".." and the "._" files that
 * macOS leaves beside others. */
bool directory_list(const char *path, struct string_list *names, struct error *error);

bool path_is_directory(const char *path);
bool path_is_file(const char *path); /* a regular one, links followed */
const char *path_base(const char *path);
bool path_is_shared_library(const char *path); /* "libm.so" or "libm.so.6" */
char *path_directory(const char *path);

/* `name` itself if it is absolute. */
char *path_join(const char *directory, const char *name);

#endif
