/* Output that appears whole or not at all. A regular file is written under a hidden temporary name
 * and takes its place on output_commit(); exit or a catchable signal before that removes it.
 * Errors name the file. Different outputs may be used from different threads. output_open() and
 * directory_create() refuse the places that base/output_guard.h protects. */
#ifndef BASE_OUTPUT_H
#define BASE_OUTPUT_H

#include "base/buffer.h"

struct output {
    int descriptor;
    char *path;            /* for messages, and where the file will appear */
    char *temporary;       /* NULL when writing directly: standard output, a pipe or a device */
    struct buffer pending; /* append here, and call output_drain() now and then */
    struct unfinished_file *unfinished;
    uint64_t reserved_end;
    bool is_named_by_user, has_reserve;
};

/* A path of NULL or "-" is standard output. */
bool output_open(struct output *output, const char *path, struct error *error);

/* For a file in a database: whatever has that name is replaced, also a link or a device. */
bool output_open_replacing(struct output *output, const char *path, struct error *error);

/* For a file that several processes fill. It must exist, and is written in place. */
bool output_open_shared(struct output *output, const char *path, struct error *error);

/* Writes `pending` if it has grown large; output_flush() writes it in any case. */
bool output_drain(struct output *output, struct error *error);
bool output_flush(struct output *output, struct error *error);

/* Writes `pending` and then these bytes, without copying them. */
bool output_write(struct output *output, struct bytes bytes, struct error *error);

/* Writes at a position of a regular file, bypassing `pending`. Safe from several threads. */
bool output_write_at(const struct output *output, struct bytes bytes, uint64_t position,
                     struct error *error);

/* Announces that a large file is about to be written up to `end`. ext4 then gets its blocks some
 * megabytes at a time, which spares it a third of its work; the rest is given back at the end. */
void output_reserve(struct output *output, uint64_t end);

/* Ends the writing and frees the descriptor, so that any number of files can await their commit. */
bool output_set_aside(struct output *output, struct error *error);

/* As output_commit(), for a regular file that another node relies on. Lustre may report a lost
 * write only to fsync(), so this waits until the server has the data. */
bool output_commit_synced(struct output *output, struct error *error);

/* Each releases the output, whatever the result. */
bool output_commit(struct output *output, struct error *error);
void output_abandon(struct output *output);

/* Open, write and commit. */
bool output_whole_file(const char *path, struct bytes contents, struct error *error);

/* Writes everything to a descriptor, or returns false with errno set. */
bool write_fully(int descriptor, struct bytes bytes);

/* Creates the directory and its missing parents. */
bool directory_create(const char *path, struct error *error);

/* Files of one directory that take their places together, once all have been written, so that a
 * failure on the way leaves the earlier ones as they were. Set `directory`, which is borrowed, in a
 * zeroed struct. It owns its outputs. */
struct staging {
    const char *directory;
    ARRAY(struct output *) outputs;
};

/* NULL on failure. Safe from several threads. End the writing with output_set_aside(). */
struct output *staging_open(struct staging *staging, const char *name, struct error *error);

/* The file that was opened first appears last: make it the one that readers start from. */
bool staging_commit(struct staging *staging, struct error *error);

/* Abandons what has not been committed. */
void staging_free(struct staging *staging);

#endif
