#include "structure/elf/debug_files.h"

#include "base/file.h"
#include "base/leb128.h"
#include "base/text.h"
#include "structure/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>

#define DEBUG_DIRECTORY "/usr/lib/debug"

/* What tells the right file: the build id, and where either has none, the checksum. */
struct wanted_file {
    struct bytes build_id;
    bool has_checksum;
    uint32_t checksum;
    char *other_build; /* the path of a file that had the right name and was not the right one */
};

/* What a file says of the one that dwz moved its shared DWARF to; or that one, of itself. */
struct shared_link {
    const char *path; /* NULL if the link is damaged */
    struct bytes id;
};

static const char *take_path(struct cursor *cursor) {
    const uint8_t *end = cursor_left(cursor) ? memchr(cursor->at, 0, cursor_left(cursor)) : NULL;
    return end ? (const char *)cursor_take(cursor, (size_t)(end - cursor->at) + 1, 1).data : NULL;
}

static struct shared_link read_gnu_link(const struct elf_section *section) {
    struct cursor cursor = cursor_over(section->bytes);
    const char *path = take_path(&cursor);
    struct bytes id = cursor_take(&cursor, cursor_left(&cursor), 1);
    return (struct shared_link){id.size ? path : NULL, id};
}

/* DWARF 5's .debug_sup. In the shared file itself, the path is empty. */
static struct shared_link read_standard_link(const struct elf_section *section) {
    struct cursor cursor = cursor_over(section->bytes);
    cursor_take(&cursor, 3, 1); /* the version, and whether this is the shared file */
    const char *path = take_path(&cursor);
    struct bytes id = cursor_take(&cursor, cursor_uleb128(&cursor), 1);
    return (struct shared_link){id.size && !cursor.overrun ? path : NULL, id};
}

static struct bytes build_id_of(const struct elf_file *file) {
    const struct elf_section *section = elf_file_section(file, ".debug_sup");
    struct shared_link link = section ? read_standard_link(section) : (struct shared_link){0};
    if (link.path && !*link.path)
        return link.id;
    const void *id = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &id);
    return (struct bytes){id, size > 0 ? (size_t)size : 0};
}

static bool is_wanted(const struct elf_file *file, const struct wanted_file *wanted) {
    struct bytes id = build_id_of(file);
    if (id.size && wanted->build_id.size)
        return id.size == wanted->build_id.size &&
               memcmp(id.data, wanted->build_id.data, id.size) == 0;
    return wanted->has_checksum &&
           libdeflate_crc32(0, file->contents.data, file->contents.size) == wanted->checksum;
}

/* Frees `path`. */
static bool try_path(char *path, struct wanted_file *wanted, const struct path_rules *rules,
                     struct elf_file *found) {
    char *name = text_copy_reversibly(path);
    char *located = path_locate(rules, name);
    struct error ignored;
    bool is_candidate = located && elf_file_open(found, located, &ignored) &&
                        (!wanted->has_checksum || elf_file_has_dwarf(found));
    bool is_right = is_candidate && is_wanted(found, wanted);
    if (is_candidate && !is_right)
        replace_string(&wanted->other_build, copy_string(located));
    if (!is_right)
        elf_file_close(found);
    free(located);
    free(name);
    free(path);
    return is_right;
}

static bool try_build_id(struct wanted_file *wanted, const struct path_rules *rules,
                         struct elf_file *found) {
    if (wanted->build_id.size < 2)
        return false;
    struct buffer path = {0};
    buffer_add_text(&path, DEBUG_DIRECTORY "/.build-id/");
    for (size_t i = 0; i < wanted->build_id.size; i++)
        buffer_printf(&path, "%02x%s", wanted->build_id.data[i], i == 0 ? "/" : "");
    buffer_add_text(&path, ".debug");
    return try_path(buffer_text(&path), wanted, rules, found);
}

static bool try_debug_link(const struct elf_file *file, struct wanted_file *wanted,
                           const struct path_rules *rules, struct elf_file *found) {
    const char *link = dwelf_elf_gnu_debuglink(file->elf, &wanted->checksum);
    if (!link)
        return false;
    wanted->has_checksum = true;
    char *directory = elf_file_directory(file);
    bool is_found =
        try_path(path_join(directory, link), wanted, rules, found) ||
        try_path(format_string("%s/.debug/%s", directory, link), wanted, rules, found) ||
        try_path(format_string(DEBUG_DIRECTORY "%s/%s", directory, link), wanted, rules, found);
    free(directory);
    return is_found;
}

bool debug_file_find(const struct elf_file *file, const struct path_rules *rules,
                     struct elf_file *debug, struct error *error) {
    struct wanted_file wanted = {.build_id = build_id_of(file)};
    bool done =
        try_build_id(&wanted, rules, debug) || try_debug_link(file, &wanted, rules, debug) ||
        !wanted.other_build ||
        fail(error, "%s: its debug file %s is from another build", file->path, wanted.other_build);
    free(wanted.other_build);
    return done;
}

bool debug_file_find_shared(const struct elf_file *file, const struct path_rules *rules,
                            struct elf_file *shared, struct error *error) {
    const struct elf_section *gnu = elf_file_section(file, ".gnu_debugaltlink");
    const struct elf_section *section = gnu ? gnu : elf_file_section(file, ".debug_sup");
    if (!section)
        return true;
    struct shared_link link = gnu ? read_gnu_link(section) : read_standard_link(section);
    if (!link.path)
        return fail(error, "%s: its %s is damaged", file->path, section->name);
    struct wanted_file wanted = {.build_id = link.id};
    char *directory = elf_file_directory(file);
    bool is_found = try_build_id(&wanted, rules, shared) ||
                    try_path(path_join(directory, link.path), &wanted, rules, shared);
    free(directory);
    free(wanted.other_build);
    return is_found ||
           fail(error, "%s: part of its DWARF is in %s, which is missing", file->path, link.path);
}

char *debug_file_find_package(const struct elf_file *file) {
    char *real = realpath(file->path, NULL);
    char *path = format_string("%s.dwp", file->path);
    if (real && !path_is_file(path))
        replace_string(&path, format_string("%s.dwp", real));
    if (!path_is_file(path))
        replace_string(&path, NULL);
    free(real);
    return path;
}

bool debug_file_unpack_symbols(const struct elf_file *file, struct elf_file *unpacked,
                               struct error *error) {
    const struct elf_section *section = elf_file_section(file, ".gnu_debugdata");
    if (!section)
        return true;
    struct buffer contents = {0};
    bool done = xz_decompress(section->bytes, &contents, error) &&
                elf_file_open_memory(unpacked, ".gnu_debugdata", &contents, error);
    array_free(&contents);
    return done || fail_in(error, "%s: the symbols in its .gnu_debugdata", file->path);
}
