#include "driver/peek.h"

#include "base/file.h"
#include "base/text.h"
#include "format/trace_event/trace_event.h"
#include "stream/binary.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PEEK_SIZE = 256,
    JSON_PEEK_SIZE = 1 << 16, /* a trace may start with much else than its events */
};

static ssize_t peek_pipe(int descriptor, uint8_t *start, size_t most) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    ssize_t size = tee(descriptor, ends[1], most, 0);
    if (size > 0)
        size = read(ends[0], start, (size_t)size);
    close(ends[0]);
    close(ends[1]);
    return size;
}

/* A named pipe is left alone: its writer would take our closing it for the end of its reader. */
static struct bytes peek(const char *path, uint8_t *start, size_t most) {
    bool is_standard = strcmp(path, "-") == 0;
    bool is_open_here = text_starts_with(path, "/dev/fd/") || strcmp(path, "/dev/stdin") == 0 ||
                        text_starts_with(path, "/proc/self/fd/");
    int descriptor = is_standard ? STDIN_FILENO : -1;
    if (!is_standard && (is_open_here || path_is_file(path)))
        descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return (struct bytes){start, 0};
    off_t position = lseek(descriptor, 0, SEEK_CUR);
    ssize_t size = position < 0 ? peek_pipe(descriptor, start, most)
                                : pread(descriptor, start, most, position);
    if (!is_standard)
        close(descriptor);
    return (struct bytes){start, (size_t)MAX(size, 0)};
}

/* A pipe may have given only the first few bytes so far. */
static bool may_start_with(struct bytes start, const char *magic) {
    return memcmp(start.data, magic, MIN(start.size, strlen(magic))) == 0;
}

static struct bytes skip_blanks(struct bytes text, size_t first) {
    while (first < text.size && isspace(text.data[first]))
        first++;
    return (struct bytes){text.data + first, text.size - first};
}

static bool starts_stream(struct bytes start) {
    bool is_skippable_frame = start.size >= 4 && load_le32(start.data) >> 4 == 0x184d2a5;
    if (is_skippable_frame || may_start_with(start, "\x28\xb5\x2f\xfd"))
        return true; /* zstd */
    start = skip_blanks(text_skip_mark(start), 0);
    if (bytes_start_with(start, "{"))
        return may_start_with(skip_blanks(start, 1), "\"");
    return may_start_with(start, BINARY_MAGIC);
}

static bool is_trace(const char *path) {
    uint8_t *room = allocate(JSON_PEEK_SIZE, 1);
    bool is_recognized = trace_event_format.recognizes(peek(path, room, JSON_PEEK_SIZE));
    free(room);
    return is_recognized;
}

enum input_kind input_kind(const char *path) {
    uint8_t room[PEEK_SIZE];
    /* The name spares opening each of the thousands that "m/" and a star can give. */
    if (text_ends_with(path, ".hpcrun") || (strcmp(path, "-") != 0 && path_is_directory(path)))
        return INPUT_MEASUREMENT;
    struct bytes start = peek(path, room, sizeof room);
    if (start.size == 0)
        return INPUT_UNKNOWN;
    return starts_stream(start) && !is_trace(path) ? INPUT_STREAM : INPUT_MEASUREMENT;
}

bool input_is_on_disk(const char *path) {
    struct stat status;
    return strcmp(path, "-") != 0 &&
           (stat(path, &status) != 0 || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

bool input_may_be_hpcrun(const char *path) {
    uint8_t room[PEEK_SIZE];
    return text_ends_with(path, ".hpcrun") ||
           may_start_with(peek(path, room, sizeof room), "HPCRUN");
}
