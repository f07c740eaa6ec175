#include "base/file.h"

#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_descriptor(int descriptor, size_t limit, struct buffer *contents) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    bool is_sized = S_ISREG(status.st_mode) && status.st_size > 0;
    if (is_sized)
        limit = MIN(limit, (size_t)status.st_size);
    contents->count = 0;
    array_reserve(contents, is_sized ? limit : 1);
    while (contents->count < limit) {
        if (!is_sized)
            array_reserve(contents, contents->count + 65536);
        size_t room = MIN(contents->capacity, limit) - contents->count;
        ssize_t got = read(descriptor, contents->items + contents->count, room);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return false;
        contents->count += got < 0 ? 0 : (size_t)got;
    }
    return true;
}

bool file_read_descriptor(int descriptor, struct buffer *contents) {
    return read_descriptor(descriptor, SIZE_MAX, contents);
}

bool file_read_start(const char *path, size_t limit, struct buffer *contents, struct error *error) {
    if (strcmp(path, "-") == 0)
        return read_descriptor(STDIN_FILENO, limit, contents) ||
               fail_errno(error, "standard input");
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_errno(error, path);
    bool done = read_descriptor(descriptor, limit, contents) || fail_errno(error, path);
    close(descriptor);
    return done;
}

bool file_read(const char *path, struct buffer *contents, struct error *error) {
    return file_read_start(path, SIZE_MAX, contents, error);
}

bool file_check_text(const char *path, struct error *error) {
    enum {
        START_SIZE = 64
    };
    struct buffer start = {0};
    struct error ignored;
    bool is_read = strcmp(path, "-") != 0 && path_is_file(path) &&
                   file_read_start(path, START_SIZE, &start, &ignored);
    struct bytes bytes = buffer_bytes(&start);
    bool is_utf16 = bytes_start_with(bytes, "\xff\xfe") || bytes_start_with(bytes, "\xfe\xff");
    bool is_text = !is_read || !bytes.size || !memchr(bytes.data, '\0', bytes.size);
    array_free(&start);
    return is_text || fail(error, "%s: %s", path,
                           is_utf16 ? "the text is UTF-16; save it as UTF-8" : "not a text file");
}

bool read_fully_at(int descriptor, const char *name, uint64_t position, void *into, size_t size,
                   struct error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(descriptor, (char *)into + done, size - done, (off_t)(position + done));
        if (got == 0)
            return fail(error, "%s: it has shrunk while it was being read", name);
        if (got < 0 && errno != EINTR)
            return fail_errno(error, name);
        done += got < 0 ? 0 : (size_t)got;
    }
    return true;
}

bool file_slice_open(struct file_slice *slice, const char *path, uint64_t offset, uint64_t length,
                     struct error *error) {
    *slice = (struct file_slice){path, open(path, O_RDONLY | O_CLOEXEC), offset, length};
    if (slice->descriptor < 0)
        return fail_errno(error, path);
    struct stat status;
    bool done = fstat(slice->descriptor, &status) == 0 || fail_errno(error, path);
    uint64_t size = done ? (uint64_t)status.st_size : 0;
    if (done && (offset > size || length > size - offset))
        done = fail(error, "%s: cut short: it has no %" PRIu64 " bytes at offset %" PRIu64, path,
                    length, offset);
    if (!done)
        file_slice_close(slice);
    else if (length == 0)
        slice->length = size - offset;
    return done;
}

bool file_slice_append(const struct file_slice *slice, uint64_t start, uint64_t most,
                       struct buffer *contents, struct error *error) {
    size_t size = MIN(most, slice->length - MIN(start, slice->length));
    return read_fully_at(slice->descriptor, slice->path, slice->offset + start,
                         buffer_claim(contents, size), size, error);
}

void file_slice_close(struct file_slice *slice) {
    close(slice->descriptor);
}

bool file_read_slice(const char *path, uint64_t offset, uint64_t length, struct buffer *contents,
                     struct error *error) {
    struct file_slice slice;
    if (!file_slice_open(&slice, path, offset, length, error))
        return false;
    contents->count = 0;
    bool done = file_slice_append(&slice, 0, slice.length, contents, error);
    file_slice_close(&slice);
    return done;
}

bool file_map(const char *path, struct mapped_file *file, struct error *error) {
    *file = (struct mapped_file){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_errno(error, path);
    struct stat status;
    bool done = fstat(descriptor, &status) == 0;
    if (done && S_ISREG(status.st_mode) && status.st_size > 0) {
        void *mapping = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        done = mapping != MAP_FAILED;
        if (done)
            *file = (struct mapped_file){{mapping, (size_t)status.st_size}, .mapping = mapping};
    } else if (done) {
        done = read_descriptor(descriptor, SIZE_MAX, &file->copy);
        file->bytes = buffer_bytes(&file->copy);
    }
    if (!done) {
        error_set_errno(error, path);
        file_unmap(file);
    }
    close(descriptor);
    return done;
}

void file_unmap(struct mapped_file *file) {
    if (file->mapping)
        munmap(file->mapping, file->bytes.size);
    array_free(&file->copy);
    *file = (struct mapped_file){0};
}

static int compare_names(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

bool directory_list(const char *path, struct string_list *names, struct error *error) {
    DIR *directory = opendir(path);
    if (!directory)
        return fail_errno(error, path);
    size_t first = names->count;
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(directory);
        if (!entry)
            break;
        const char *name = entry->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && !text_starts_with(name, "._"))
            string_list_add(names, name);
    }
    bool done = errno == 0 || fail_errno(error, path);
    closedir(directory);
    if (names->count > first)
        qsort(names->items + first, names->count - first, sizeof *names->items, compare_names);
    return done;
}

bool path_is_directory(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool path_is_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

const char *path_base(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool path_is_shared_library(const char *path) {
    const char *name = path_base(path);
    return text_ends_with(name, ".so") || strstr(name, ".so.");
}

char *path_directory(const char *path) {
    size_t length = (size_t)(path_base(path) - path);
    return length == 0 ? copy_string(".") : copy_bytes(path, MAX(length - 1, 1));
}

char *path_join(const char *directory, const char *name) {
    struct buffer path = {0};
    if (name[0] != '/') {
        buffer_add_text(&path, directory);
        if (!text_ends_with(directory, "/"))
            buffer_add_u8(&path, '/');
    }
    buffer_add_text(&path, name);
    return buffer_text(&path);
}
