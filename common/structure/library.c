#include "structure/library.h"

#include "base/file.h"
#include "base/message.h"

#include <strings.h>

struct library_file {
    struct task task;
    char *path;
    size_t number; /* in the order of adding */
    struct mapped_file contents;
    const char *first_module; /* its entry's path */
    const char *measurement;  /* NULL if the user named the file */
    bool is_submitted, is_used, is_copy;
    bool is_listed; /* all of its modules have entries */
    bool is_sound;
    struct structure_file structure;
    struct error *error;
};

/* A module that a file describes. */
struct library_entry {
    char *path; /* after the replacements */
    struct library_file *file;
    size_t position;   /* among the file's modules */
    uint32_t previous; /* one more than the number of the last entry with the same key */
};

/* What any two paths that match have in common. */
static uint64_t key_of(const char *path) {
    return hash_bytes(bytes_of_string(path_base(path)), 0);
}

static void add_entry(struct library *library, struct library_file *file, size_t position,
                      const char *module) {
    char *path = path_replace(library->rules, module);
    uint32_t *last = id_map_place(&library->last_entries, key_of(path));
    array_push(&library->entries, (struct library_entry){path, file, position, *last});
    *last = (uint32_t)library->entries.count;
    if (position == 0)
        file->first_module = path;
}

static void load(struct task *task) {
    struct library_file *file = (struct library_file *)task;
    file->error = allocate(1, sizeof *file->error);
    file->is_sound =
        hpcstruct_load(&file->structure, file->path, file->contents.bytes, file->error);
}

static void start_loading(struct library *library, struct library_file *file) {
    if (!file->is_submitted) {
        message_note("reading %s", file->path);
        workers_submit(library->workers, &file->task);
    }
    file->is_submitted = true;
}

static bool finish_loading(struct library *library, struct library_file *file,
                           struct error *error) {
    start_loading(library, file);
    workers_wait(library->workers, &file->task);
    if (!file->is_sound)
        *error = *file->error;
    return file->is_sound;
}

static bool add_loaded_entries(struct library *library, struct library_file *file,
                               struct error *error) {
    if (!finish_loading(library, file, error))
        return false;
    for (size_t i = file->first_module ? 1 : 0; i < file->structure.modules.count; i++)
        add_entry(library, file, i, file->structure.modules.items[i]->path);
    file->is_listed = true;
    return true;
}

static uint64_t precedence(const struct library *library, const struct library_file *file) {
    bool is_first = !file->measurement || file->measurement == library->rules->own_measurement;
    return (uint64_t)!is_first << 32 | file->number;
}

/* The entry that counts first among those that are just as alike. */
static const struct library_entry *find_entry(struct library *library, const char *path,
                                              enum path_likeness likeness) {
    const struct library_entry *found = NULL;
    for (uint32_t next = id_map_get(&library->last_entries, key_of(path)); next;) {
        const struct library_entry *entry = &library->entries.items[next - 1];
        next = entry->previous;
        if (entry->file->is_copy || path_compare(entry->path, path) != likeness)
            continue;
        if (found && likeness != PATHS_SAME && path_compare(found->path, entry->path) != PATHS_SAME)
            return NULL; /* a guess between two binaries could be wrong */
        if (!found || precedence(library, entry->file) <= precedence(library, found->file))
            found = entry;
    }
    return found;
}

static bool add_file(struct library *library, const char *path, const char *measurement,
                     struct error *error) {
    struct library_file *file = allocate(1, sizeof *file);
    *file = (struct library_file){.task.run = load,
                                  .path = copy_string(path),
                                  .number = library->files.count,
                                  .measurement = measurement};
    array_push(&library->files, file);
    if (!file_map(path, &file->contents, error))
        return false;
    char *name = hpcstruct_first_module(file->contents.bytes);
    if (!name)
        return add_loaded_entries(library, file, error);
    add_entry(library, file, 0, name);
    free(name);
    return true;
}

bool library_add_file(struct library *library, const char *path, struct error *error) {
    return add_file(library, path, NULL, error);
}

/* A copy of an earlier file is not worth loading. */
static bool differs_from_earlier(struct library *library, struct library_file *file) {
    if (!file->first_module)
        return false;
    const struct library_entry *first = find_entry(library, file->first_module, PATHS_SAME);
    if (!first->file->measurement || first->file->measurement == file->measurement)
        return false;
    struct bytes theirs = first->file->contents.bytes;
    file->is_copy = theirs.size == file->contents.bytes.size &&
                    memcmp(theirs.data, file->contents.bytes.data, theirs.size) == 0;
    return !file->is_copy;
}

bool library_add_measurement(struct library *library, const char *directory, bool *differs,
                             struct error *error) {
    char *structs = path_join(directory, "structs");
    struct string_list names = {0};
    bool done = !path_is_directory(structs) || directory_list(structs, &names, error);
    for (size_t i = 0; done && i < names.count; i++) {
        const char *extension = strrchr(names.items[i], '.');
        if (!extension || strcasecmp(extension, ".hpcstruct") != 0)
            continue;
        char *path = path_join(structs, names.items[i]);
        done = add_file(library, path, directory, error);
        *differs |= done && differs_from_earlier(library, array_last(&library->files));
        free(path);
    }
    string_list_free(&names);
    free(structs);
    return done;
}

void library_prefetch(struct library *library, const char *module) {
    char *path = path_replace(library->rules, module);
    const struct library_entry *entry = find_entry(library, path, PATHS_SAME);
    if (entry)
        start_loading(library, entry->file);
    free(path);
}

/* hpcstruct writes one module to a file, but the format allows more. To know takes a pass over the
 * file, so those that the user did not name get it only when a module is not found otherwise. */
static bool list_later_modules(struct library *library, bool of_all, struct error *error) {
    for (; library->searched < library->files.count; library->searched++) {
        struct library_file *file = library->files.items[library->searched];
        if (!of_all && file->measurement)
            break;
        bool must_load = !file->is_listed && (file->is_submitted ||
                                              hpcstruct_has_several_modules(file->contents.bytes));
        if (must_load && !add_loaded_entries(library, file, error))
            return false;
    }
    return true;
}

static bool find_among_all(struct library *library, const char *path,
                           const struct library_entry **entry, struct error *error) {
    if (!list_later_modules(library, false, error))
        return false;
    if ((*entry = find_entry(library, path, PATHS_SAME)))
        return true;
    if (!list_later_modules(library, true, error))
        return false;
    if (!(*entry = find_entry(library, path, PATHS_SAME)))
        *entry = find_entry(library, path, PATHS_SAME_TAIL);
    return true;
}

bool library_find(struct library *library, const char *module, struct structure_module **found,
                  struct error *error) {
    char *path = path_replace(library->rules, module);
    const struct library_entry *entry = NULL;
    bool done = find_among_all(library, path, &entry, error) &&
                (!entry || finish_loading(library, entry->file, error));
    free(path);
    *found = NULL;
    if (done && entry) {
        *found = entry->file->structure.modules.items[entry->position];
        entry->file->is_used = true;
    }
    return done;
}

bool library_check_unused(struct library *library, struct error *error) {
    for (size_t i = 0; i < library->files.count; i++) {
        struct library_file *file = library->files.items[i];
        if (file->measurement || file->is_used)
            continue;
        if (!finish_loading(library, file, error))
            return false;
        if (file->first_module &&
            find_entry(library, file->first_module, PATHS_SAME)->file->is_used)
            continue;
        message_warning("%s describes %s, which matches no sampled module; if that has moved, give "
                        "-R OLD=NEW",
                        file->path, file->first_module ? file->first_module : "nothing");
    }
    return true;
}

void library_free(struct library *library) {
    for (size_t i = 0; i < library->files.count; i++) {
        struct library_file *file = library->files.items[i];
        hpcstruct_free(&file->structure);
        file_unmap(&file->contents);
        free(file->path);
        free(file->error);
        free(file);
    }
    for (size_t i = 0; i < library->entries.count; i++)
        free(library->entries.items[i].path);
    array_free(&library->entries);
    id_map_free(&library->last_entries);
    array_free(&library->files);
}
