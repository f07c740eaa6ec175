#include "format/experiment/read/thread_files.h"

#include "base/file.h"
#include "base/id_map.h"
#include "base/lines.h"
#include "base/text.h"

/* A joined file is big-endian: u32 flags, u32 count, an index, the files, and an end marker. */
#define JOINED_END_MARKER UINT64_C(0xFFFFFFFFDEADF00D)

enum {
    JOINED_HEADER_SIZE = 8,
    JOINED_ENTRY_SIZE = 16, /* u32 rank, u32 thread, u64 offset */
};

static bool add_members(struct thread_file_list *list, const char *path, uint32_t group,
                        struct bytes file, struct error *error) {
    struct cursor header = cursor_over(file);
    cursor_be32(&header);
    uint32_t count = cursor_be32(&header);
    struct cursor index = cursor_over(cursor_take(&header, count, JOINED_ENTRY_SIZE));
    if (header.overrun || cursor_left(&header) < sizeof(uint64_t) ||
        load_be64(header.end - sizeof(uint64_t)) != JOINED_END_MARKER)
        return fail(error, "%s: cut short, or not a file that hpcviewer has joined", path);
    uint64_t end = file.size - sizeof(uint64_t);
    uint64_t expected = JOINED_HEADER_SIZE + (uint64_t)count * JOINED_ENTRY_SIZE;
    for (uint32_t i = 0; i < count; i++) {
        struct thread_file member = {.identity.group = group};
        member.identity.rank = cursor_be32(&index);
        member.identity.thread = cursor_be32(&index);
        member.offset = cursor_be64(&index);
        uint64_t next = i + 1 < count ? load_be64(index.at + 2 * sizeof(uint32_t)) : end;
        if (member.offset != expected || next < member.offset || next > end)
            return fail(error, "%s: damaged: its index does not fit its contents", path);
        member.length = next - member.offset;
        expected = next;
        if (member.length == 0)
            continue;
        member.path = copy_string(path);
        array_push(list, member);
    }
    return expected == end || fail(error, "%s: damaged: its index does not fit its contents", path);
}

static bool add_loose(struct thread_file_list *list, const char *path, bool has_group,
                      struct error *error) {
    struct thread_file_name name;
    if (!thread_file_name_parse(&name, path_base(path), has_group))
        return fail(error, "%s: its name does not tell its rank and thread", path);
    if (bytes_are(name.host, HOST_OF_FILLER) || bytes_are(name.host, HOST_OF_SUM))
        return true;
    struct thread_identity identity = {
        name.group,          name.rank, name.thread, name.pid, text_copy(name.program),
        text_copy(name.host)};
    array_push(list, (struct thread_file){identity, copy_string(path), 0, 0});
    return true;
}

static bool add_joined(struct thread_file_list *list, const char *path, uint32_t group,
                       struct error *error) {
    struct mapped_file file;
    if (!file_map(path, &file, error))
        return false;
    bool done = add_members(list, path, group, file.bytes, error);
    file_unmap(&file);
    return done;
}

static uint32_t group_of_joined(const char *name) {
    const char *dash = strchr(name, '-');
    return dash ? (uint32_t)strtoul(dash + 1, NULL, 10) : 1;
}

/* hpcviewer deletes the loose files last, and reads none of them once it has joined them. */
static bool is_joined(const struct string_list *joined, uint64_t group) {
    for (size_t i = 0; i < joined->count; i++) {
        if (group_of_joined(joined->items[i]) == group)
            return true;
    }
    return false;
}

static bool add_files(struct thread_files *files, const char *directory,
                      const struct string_list *names, struct error *error) {
    struct string_list joined = {0};
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        if (is_joined_metric_db(name) && !is_joined(&joined, group_of_joined(name)))
            string_list_add(&joined, name);
    }
    bool has_joined_traces = string_list_has(names, JOINED_TRACES_FILE);
    bool done = true;
    for (size_t i = 0; done && i < names->count; i++) {
        const char *name = names->items[i];
        char *path = path_join(directory, name);
        bool is_loose_costs = text_ends_with(name, METRIC_DB_EXTENSION) ||
                              (text_ends_with(name, ".mdb") && !is_joined_metric_db(name));
        if (string_list_has(&joined, name))
            done = add_joined(&files->costs, path, group_of_joined(name), error);
        else if (is_loose_costs && !is_joined(&joined, strtoul(name, NULL, 10)))
            done = add_loose(&files->costs, path, true, error);
        else if (strcmp(name, JOINED_TRACES_FILE) == 0)
            done = add_joined(&files->traces, path, 0, error);
        else if (text_ends_with(name, ".hpctrace") && !has_joined_traces)
            done = add_loose(&files->traces, path, false, error);
        free(path);
    }
    string_list_free(&joined);
    return done;
}

/* Cuts ".NUMBER" from the end of the text. */
static bool cut_number(struct bytes *text, uint32_t *number) {
    struct bytes digits;
    return take_from_last(text, ".", &digits) && parse_u32(digits, number);
}

/* A file that we had to renumber for Hatchet is named PROGRAM.RANK.THREAD-..., with the true ones.
 * Returns the identity with those, and the length of its true program's name. */
static struct thread_identity true_identity(struct thread_identity identity, size_t *length) {
    struct bytes program = bytes_of_string(identity.program ? identity.program : "");
    struct thread_identity found = identity;
    *length = program.size;
    if (!cut_number(&program, &found.thread) || !cut_number(&program, &found.rank) ||
        memchr(program.data, '.', program.size))
        return identity;
    *length = program.size;
    return found;
}

/* Files that all have one program's name were not renumbered, though that may be "app.1.2". */
static void restore_identities(struct thread_file_list *list) {
    bool has_one_name = true;
    for (size_t i = 1; i < list->count; i++) {
        const char *names[] = {list->items[0].identity.program, list->items[i].identity.program};
        has_one_name &= !names[0] || !names[1] || strcmp(names[0], names[1]) == 0;
    }
    size_t length;
    for (size_t i = 0; !has_one_name && i < list->count; i++) {
        struct thread_identity *identity = &list->items[i].identity;
        *identity = true_identity(*identity, &length);
        if (identity->program)
            identity->program[length] = '\0';
    }
}

static int compare_files(const void *left, const void *right) {
    const struct thread_file *one = left;
    const struct thread_file *other = right;
    const int orders[] = {COMPARE(one->identity.group, other->identity.group),
                          COMPARE(one->identity.rank, other->identity.rank),
                          COMPARE(one->identity.thread, other->identity.thread),
                          COMPARE(one->identity.pid, other->identity.pid),
                          COMPARE(one->offset, other->offset)};
    for (size_t i = 0; i < LENGTH(orders); i++) {
        if (orders[i])
            return orders[i];
    }
    return strcmp(one->path, other->path);
}

bool thread_files_find(struct thread_files *files, const char *directory, struct error *error) {
    struct string_list names = {0};
    bool done =
        directory_list(directory, &names, error) && add_files(files, directory, &names, error);
    string_list_free(&names);
    restore_identities(&files->costs);
    array_sort(&files->costs, compare_files);
    array_sort(&files->traces, compare_files);
    return done;
}

static void free_list(struct thread_file_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i].identity.program);
        free(list->items[i].identity.host);
        free(list->items[i].path);
    }
    array_free(list);
}

void thread_files_free(struct thread_files *files) {
    free_list(&files->costs);
    free_list(&files->traces);
}
