#include "read/contents.h"

#include "base/file.h"
#include "read/input.h"
#include "read/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

enum {
    LEAST_READ = 1 << 16,
    GREATEST_READ = 1 << 30, /* zlib counts in ints */
};

/* zlib reads plain and gzipped files alike. It closes the descriptor. */
static bool read_through_zlib(int descriptor, const char *name, struct buffer *contents,
                              struct error *error) {
    contents->count = 0;
    gzFile file = gzdopen(descriptor, "rb");
    if (!file) {
        close(descriptor);
        return fail_errno(error, name);
    }
    int got;
    do {
        array_reserve(contents, contents->count + LEAST_READ);
        size_t room = MIN(contents->capacity - contents->count, GREATEST_READ);
        got = gzread(file, contents->items + contents->count, (unsigned)room);
        contents->count += (size_t)MAX(got, 0);
    } while (got > 0 && !gzeof(file));
    int cause;
    gzerror(file, &cause);
    if (cause == Z_ERRNO)
        error_set_errno(error, name);
    else if (cause != Z_OK)
        error_set(error, "%s: its gzipped data is %s", name,
                  cause == Z_BUF_ERROR ? "cut short" : "damaged");
    gzclose(file);
    return cause == Z_OK;
}

/* zlib takes more system calls and a copy, which shows with thousands of small files. So a file
 * that can be read again is first taken to be plain. It closes the descriptor. */
static bool read_text(int descriptor, const char *name, struct buffer *contents,
                      struct error *error) {
    off_t start = lseek(descriptor, 0, SEEK_CUR);
    if (start < 0)
        return read_through_zlib(descriptor, name, contents, error);
    bool done = file_read_descriptor(descriptor, contents) || fail_errno(error, name);
    if (done && bytes_start_with(buffer_bytes(contents), "\x1f\x8b") &&
        lseek(descriptor, start, SEEK_SET) == start)
        return read_through_zlib(descriptor, name, contents, error);
    close(descriptor);
    return done;
}

bool contents_read(const char *path, const struct input_format *format, struct buffer *contents,
                   struct decoded *decoded, struct error *error) {
    const char *name = input_name(path);
    bool is_standard = strcmp(path, "-") == 0;
    if (format && format->is_binary)
        return file_read(path, contents, error);
    if (!format && !is_standard && path_is_recording(path))
        return recording_read(path, contents, decoded, error) || fail_in(error, "%s", name);
    int descriptor =
        is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_errno(error, name);
    if (!read_text(descriptor, name, contents, error))
        return false;
    if (bytes_start_with(buffer_bytes(contents), RECORDING_MAGIC))
        return fail(error, "%s: perf reads its recordings only from a plain file; name one", name);
    return true;
}
