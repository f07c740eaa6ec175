#include "read/contents.h"

#include "format/perf/perf.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define GZIP_MAGIC "\x1f\x8b"

enum {
    PIECE_SIZE = 1 << 16,
    GREATEST_READ = 1 << 20,
    JUDGED_SIZE = 8 << 20, /* remarks may fill much of a text before its format shows */
    GZIP_WINDOW = 16 + MAX_WBITS,
};

/* It adds nothing only at the end of the file. */
static bool read_some(int descriptor, struct buffer *into, size_t most, struct error *error) {
    array_reserve(into, into->count + most);
    ssize_t size;
    while ((size = read(descriptor, into->items + into->count, most)) < 0) {
        if (errno != EINTR)
            return fail(error, "%s", strerror(errno));
    }
    into->count += (size_t)size;
    return true;
}

/* As gzip does, it takes several members, and passes over what follows the last. */
static bool inflate_some(struct contents_reader *reader, struct error *error) {
    z_stream *stream = &reader->stream;
    if (stream->avail_in == 0) {
        reader->packed.count = 0;
        if (!read_some(reader->descriptor, &reader->packed, PIECE_SIZE, error))
            return false;
        stream->next_in = reader->packed.items;
        stream->avail_in = (uInt)reader->packed.count;
    }
    if (reader->status == Z_STREAM_END) {
        reader->is_at_end = !stream->avail_in || *stream->next_in != GZIP_MAGIC[0];
        if (reader->is_at_end)
            return true;
        inflateReset(stream);
    }
    stream->next_out = buffer_claim(reader->contents, PIECE_SIZE);
    stream->avail_out = PIECE_SIZE;
    reader->status = inflate(stream, Z_NO_FLUSH);
    reader->contents->count -= stream->avail_out;
    return reader->status == Z_OK || reader->status == Z_STREAM_END ||
           fail(error, "its gzipped data is %s",
                reader->status == Z_BUF_ERROR ? "cut short" : "damaged");
}

static bool read_until(struct contents_reader *reader, size_t wanted, struct error *error) {
    struct buffer *contents = reader->contents;
    while (contents->count < wanted && !reader->is_at_end) {
        size_t before = contents->count;
        size_t most = MIN(MAX(wanted - before, PIECE_SIZE), GREATEST_READ);
        if (reader->is_gzipped ? !inflate_some(reader, error)
                               : !read_some(reader->descriptor, contents, most, error))
            return false;
        reader->is_at_end |= !reader->is_gzipped && contents->count == before;
    }
    return true;
}

static bool next_piece(struct input_pieces *pieces, struct bytes *piece, struct error *error) {
    struct contents_reader *reader = (struct contents_reader *)pieces;
    if (reader->has_given_start)
        reader->contents->count = 0;
    reader->has_given_start = true;
    bool done = read_until(reader, 1, error);
    *piece = buffer_bytes(reader->contents);
    return done;
}

/* The buffer has the first of the packed bytes. */
static bool start_inflating(struct contents_reader *reader, struct error *error) {
    buffer_add(&reader->packed, reader->contents->items, reader->contents->count);
    reader->contents->count = reader->size = 0;
    reader->is_at_end = false;
    reader->pieces.plain_path = NULL;
    reader->stream.next_in = reader->packed.items;
    reader->stream.avail_in = (uInt)reader->packed.count;
    reader->is_gzipped = inflateInit2(&reader->stream, GZIP_WINDOW) == Z_OK;
    return reader->is_gzipped || fail(error, "out of memory");
}

/* A recording that perf is writing to a pipe may take long to fill a piece. */
bool contents_open(struct contents_reader *reader, const char *path, struct buffer *contents,
                   struct error *error) {
    bool is_standard = strcmp(path, "-") == 0;
    *reader = (struct contents_reader){{next_piece, NULL}, .contents = contents};
    reader->descriptor =
        is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (reader->descriptor < 0)
        return fail(error, "%s", strerror(errno));
    struct stat status;
    if (fstat(reader->descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
        reader->size = (size_t)status.st_size;
        reader->pieces.plain_path = is_standard ? NULL : path;
    }
    contents->count = 0;
    if (!read_until(reader, PERF_MAGIC_SIZE, error))
        return false;
    if (bytes_start_with(buffer_bytes(contents), GZIP_MAGIC) && !start_inflating(reader, error))
        return false;
    return perf_starts_recording(buffer_bytes(contents)) || read_until(reader, PIECE_SIZE, error);
}

bool contents_read_rest(struct contents_reader *reader, bool (*may_be_profile)(struct bytes start),
                        struct error *error) {
    if (!read_until(reader, JUDGED_SIZE, error))
        return false;
    if (reader->is_at_end)
        return true;
    struct bytes start = {reader->contents->items, JUDGED_SIZE};
    if (may_be_profile && !may_be_profile(start))
        return fail(error, UNKNOWN_FORMAT);
    array_reserve(reader->contents, reader->size + GREATEST_READ);
    return read_until(reader, SIZE_MAX, error);
}

void contents_close(struct contents_reader *reader) {
    if (reader->is_gzipped)
        inflateEnd(&reader->stream);
    if (reader->descriptor >= 0)
        close(reader->descriptor);
    array_free(&reader->packed);
}
