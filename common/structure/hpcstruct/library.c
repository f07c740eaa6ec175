#include "structure/hpcstruct/library.h"

#include "base/file.h"
#include "base/message.h"

#include <strings.h>

enum {
    LEAST_DISCARDED_SIZE = 4 << 20 /* such a file is kept open */
};

struct library_file {
    struct task task;
    char *path;
    size_t number; /* in the order of adding */
    struct mapped_file contents;
    const char *first_module; /* its entry's path */
    const char *measurement;  /* NULL if the user named the file */
    bool is_submitted, is_used;
    bool is_damaged; /* it lies in a measurement, and is passed over */
    bool is_listed;  /* all of its modules have entries */
    bool is_sound;
    struct library_file
        *original; /* an earlier file with the same bytes, which stands in; or NULL */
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
    if (file->contents.mapping && file->contents.bytes.size >= LEAST_DISCARDED_SIZE)
        hpcstruct_discard_text(&file->structure);
}

static struct library_file *original_of(struct library_file *file) {
    return file->original ? file->original : file;
}

static void start_loading(struct library *library, struct library_file *file) {
    if (!file->is_submitted) {
        message_note("reading %s", file->path);
        workers_submit(library->workers, &file->task);
    }
    file->is_submitted = true;
}

/* hpcstruct exits with 0 even if it crashed on a binary and left its file empty or cut, so only the
 * damage of a file that the user named is an error. */
static bool finish_loading(struct library *library, struct library_file *file,
                           struct error *error) {
    start_loading(library, file);
    workers_wait(library->workers, &file->task);
    if (file->is_sound || file->is_damaged)
        return true;
    if (!file->measurement) {
        *error = *file->error;
        return false;
    }
    message_warning("%s; it is not used", file->error->message);
    file->is_damaged = true;
    return true;
}

static bool add_loaded_entries(struct library *library, struct library_file *file,
                               struct error *error) {
    if (!finish_loading(library, file, error))
        return false;
    size_t count = file->is_sound ? file->structure.modules.count : 0;
    for (size_t i = file->first_module ? 1 : 0; i < count; i++)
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
        if (original_of(entry->file)->is_damaged || path_compare(entry->path, path) != likeness)
            continue;
        if (found && likeness != PATHS_SAME && path_compare(found->path, entry->path) != PATHS_SAME)
            return NULL; /* a guess between two binaries could be wrong */
        if (!found || precedence(library, entry->file) <= precedence(library, found->file))
            found = entry;
    }
    return found;
}

static void free_file(struct library_file *file) {
    hpcstruct_free(&file->structure);
    file_unmap(&file->contents);
    free(file->path);
    free(file->error);
    free(file);
}

/* An earlier measurement's file for the module that has the same bytes, or NULL. */
static struct library_file *find_original(struct library *library, const char *path,
                                          struct bytes contents) {
    for (uint32_t next = id_map_get(&library->last_entries, key_of(path)); next;) {
        const struct library_entry *entry = &library->entries.items[next - 1];
        struct library_file *file = original_of(entry->file);
        struct bytes theirs = file->contents.bytes;
        next = entry->previous;
        if (file->measurement && theirs.size == contents.size &&
            memcmp(theirs.data, contents.data, theirs.size) == 0)
            return file;
    }
    return NULL;
}

/* Thousands of measurements can have the same files, and a process only so many mappings. Returns
 * false if the file adds nothing to the one that counts first. */
static bool compare_with_earlier(struct library *library, struct library_file *file,
                                 const char *module, bool *differs) {
    char *path = path_replace(library->rules, module);
    const struct library_entry *first = find_entry(library, path, PATHS_SAME);
    bool has_rival =
        first && first->file->measurement && first->file->measurement != file->measurement;
    if (has_rival)
        file->original = find_original(library, path, file->contents.bytes);
    free(path);
    if (file->original)
        file_unmap(&file->contents);
    if (has_rival && file->original == first->file)
        return false;
    *differs |= has_rival;
    return true;
}

/* `differs` is needed only with a measurement. */
static bool add_file(struct library *library, const char *path, const char *measurement,
                     bool *differs, struct error *error) {
    struct mapped_file contents;
    if ((!measurement && !file_check_text(path, error)) || !file_map(path, &contents, error))
        return false;
    struct library_file *file = allocate(1, sizeof *file);
    *file = (struct library_file){.task.run = load,
                                  .path = copy_string(path),
                                  .number = library->files.count,
                                  .contents = contents,
                                  .measurement = measurement};
    char *module = hpcstruct_first_module(file->contents.bytes);
    if (module && measurement && !compare_with_earlier(library, file, module, differs)) {
        free_file(file);
        free(module);
        return true;
    }
    array_push(&library->files, file);
    if (!module)
        return add_loaded_entries(library, file, error);
    add_entry(library, file, 0, module);
    free(module);
    return true;
}

bool library_add_file(struct library *library, const char *path, struct error *error) {
    return add_file(library, path, NULL, NULL, error);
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
        done = add_file(library, path, directory, differs, error);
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
        start_loading(library, original_of(entry->file));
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
    bool done;
    do {
        done = find_among_all(library, path, &entry, error) &&
               (!entry || finish_loading(library, original_of(entry->file), error));
    } while (done && entry && original_of(entry->file)->is_damaged);
    free(path);
    *found = NULL;
    if (done && entry) {
        *found = original_of(entry->file)->structure.modules.items[entry->position];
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
    for (size_t i = 0; i < library->files.count; i++)
        free_file(library->files.items[i]);
    for (size_t i = 0; i < library->entries.count; i++)
        free(library->entries.items[i].path);
    array_free(&library->entries);
    id_map_free(&library->last_entries);
    array_free(&library->files);
}
