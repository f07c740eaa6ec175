#include "read/contents.h"

#include "base/file.h"
#include "format/perf/perf.h"
#include "read/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define GZIP_MAGIC "\x1f\x8b"

enum {
    LEAST_READ = 1 << 16,
    GREATEST_READ = 1 << 20,
    JUDGED_SIZE = 8 << 20, /* remarks may fill much of a text before its format shows */
    GZIP_WINDOW = 16 + MAX_WBITS,
};

struct file_reading {
    const struct contents_request *request;
    const char *name;
    int descriptor;
    bool is_at_end, is_judged;
    struct error *error;
};

static bool read_some(struct file_reading *reading, struct buffer *into, size_t most) {
    array_reserve(into, into->count + most);
    ssize_t size;
    while ((size = read(reading->descriptor, into->items + into->count, most)) < 0) {
        if (errno != EINTR)
            return fail_errno(reading->error, reading->name);
    }
    into->count += (size_t)size;
    reading->is_at_end = size == 0;
    return true;
}

/* Text whose first line has not ended yet cannot be judged. */
static bool judge_start(struct file_reading *reading, const struct buffer *contents) {
    if (reading->is_judged || reading->request->format || contents->count < JUDGED_SIZE)
        return true;
    reading->is_judged = true;
    struct bytes start = {contents->items, JUDGED_SIZE};
    bool is_one_line = !memchr(start.data, '\n', start.size) && !memchr(start.data, 0, start.size);
    return is_one_line || reading->request->may_be_profile(start) ||
           fail(reading->error, "%s: " UNKNOWN_FORMAT, reading->name);
}

/* As gzip does, it takes several members, and passes over what follows the last. */
static bool inflate_all(struct file_reading *reading, z_stream *stream, struct buffer *packed,
                        struct buffer *contents) {
    for (int status = Z_OK;;) {
        if (stream->avail_in == 0) {
            packed->count = 0;
            if (!read_some(reading, packed, GREATEST_READ))
                return false;
            stream->next_in = packed->items;
            stream->avail_in = (uInt)packed->count;
        }
        if (status == Z_STREAM_END && (!stream->avail_in || *stream->next_in != GZIP_MAGIC[0]))
            return true;
        if (status == Z_STREAM_END)
            inflateReset(stream);
        stream->next_out = buffer_claim(contents, LEAST_READ);
        stream->avail_out = LEAST_READ;
        status = inflate(stream, Z_NO_FLUSH);
        contents->count -= stream->avail_out;
        if (status != Z_OK && status != Z_STREAM_END)
            return fail(reading->error, "%s: its gzipped data is %s", reading->name,
                        status == Z_BUF_ERROR ? "cut short" : "damaged");
        if (!judge_start(reading, contents))
            return false;
    }
}

/* `contents` has the first of the packed bytes. */
static bool read_gzipped(struct file_reading *reading, struct buffer *contents) {
    struct buffer packed = {0};
    buffer_add(&packed, contents->items, contents->count);
    contents->count = 0;
    z_stream stream = {.next_in = packed.items, .avail_in = (uInt)packed.count};
    bool done = inflateInit2(&stream, GZIP_WINDOW) == Z_OK
                    ? inflate_all(reading, &stream, &packed, contents)
                    : fail(reading->error, "out of memory");
    inflateEnd(&stream);
    array_free(&packed);
    return done;
}

static bool read_open_file(struct file_reading *reading, struct buffer *contents, int *rest) {
    struct stat status;
    bool is_file = fstat(reading->descriptor, &status) == 0 && S_ISREG(status.st_mode);
    size_t size = is_file ? (size_t)status.st_size : 0;
    contents->count = 0;
    while (contents->count < PERF_MAGIC_SIZE && !reading->is_at_end) {
        if (!read_some(reading, contents, LEAST_READ))
            return false;
    }
    if (bytes_start_with(buffer_bytes(contents), GZIP_MAGIC))
        return read_gzipped(reading, contents);
    if (perf_starts_recording(buffer_bytes(contents))) {
        *rest = reading->descriptor;
        return true;
    }
    while (!reading->is_at_end && contents->count != size) {
        if (reading->is_judged)
            array_reserve(contents, size);
        size_t most = size > contents->count ? size - contents->count : GREATEST_READ;
        if (!read_some(reading, contents, MIN(most, GREATEST_READ)) ||
            !judge_start(reading, contents))
            return false;
    }
    return true;
}

bool contents_read(const struct contents_request *request, struct buffer *contents, int *rest,
                   struct error *error) {
    const char *path = request->path;
    *rest = -1;
    if (request->format && request->format->is_binary)
        return file_read(path, contents, error);
    struct file_reading reading = {request, input_name(path), .error = error};
    reading.descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                : open(path, O_RDONLY | O_CLOEXEC);
    if (reading.descriptor < 0)
        return fail_errno(error, reading.name);
    bool done = read_open_file(&reading, contents, rest);
    if (*rest < 0)
        close(reading.descriptor);
    return done;
}
