#include "structure/elf/build_id.h"

#include "base/file.h"
#include "base/lines.h"
#include "base/number.h"

#include <elfutils/libdwelf.h>

#define MODULE_MARK " (build id "

struct build_id build_id_of_bytes(struct bytes bytes) {
    struct build_id id = {.size = (uint8_t)MIN(bytes.size, MOST_BUILD_ID_BYTES)};
    if (id.size)
        memcpy(id.bytes, bytes.data, id.size);
    return build_ids_are_equal(&id, &(struct build_id){0}) ? (struct build_id){0} : id;
}

struct build_id build_id_of_file(const struct elf_file *file) {
    const void *id = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &id);
    return build_id_of_bytes((struct bytes){id, size > 0 ? (size_t)size : 0});
}

static void add_digits(struct buffer *text, const struct build_id *id, size_t first, size_t end) {
    for (size_t i = first; i < end; i++)
        buffer_printf(text, "%02x", id->bytes[i]);
}

char *build_id_name_module(const char *path, const struct build_id *id) {
    struct buffer name = {0};
    buffer_add_text(&name, path);
    if (id->size) {
        buffer_add_text(&name, MODULE_MARK);
        add_digits(&name, id, 0, id->size);
        buffer_add_u8(&name, ')');
    }
    return buffer_text(&name);
}

char *build_id_split_module(const char *module, struct build_id *id) {
    struct bytes path = bytes_of_string(module);
    struct bytes digits;
    *id = (struct build_id){0};
    if (!take_suffix(&path, ")") || !take_from_last(&path, MODULE_MARK, &digits) ||
        digits.size > 2 * sizeof id->bytes)
        return copy_string(module);
    for (uint64_t byte;
         digits.size >= 2 && parse_unsigned((struct bytes){digits.data, 2}, 16, &byte);
         digits = bytes_from(digits, 2))
        id->bytes[id->size++] = (uint8_t)byte;
    return copy_bytes(path.data, path.size);
}

/* Until perf 4.8 the link led to the file itself, and since then to a directory. */
char *build_id_cached_path(const struct build_id *id, const char *kind) {
    const char *cache = getenv("PERF_BUILDID_DIR");
    const char *home = getenv("HOME");
    if (!id->size || (!cache && !home))
        return NULL;
    struct buffer path = {0};
    buffer_printf(&path, "%s%s/.build-id/%02x/", cache ? cache : home, cache ? "" : "/.debug",
                  id->bytes[0]);
    add_digits(&path, id, 1, id->size);
    if (path_is_directory(buffer_text(&path)))
        buffer_printf(&path, "/%s", kind);
    if (path_is_file(buffer_text(&path)))
        return buffer_text(&path);
    array_free(&path);
    return NULL;
}

bool build_id_is_of_path(const struct build_id *id, const char *path) {
    struct elf_file file = {0};
    struct error ignored;
    if (!elf_file_open(&file, path, &ignored))
        return false;
    struct build_id own = build_id_of_file(&file);
    elf_file_close(&file);
    return build_ids_are_equal(&own, id);
}
