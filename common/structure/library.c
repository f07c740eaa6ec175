#include "structure/library.h"

#include "base/file.h"
#include "base/message.h"

#include <strings.h>

struct library_file {
    struct task task;
    char *path;
    struct mapped_file contents;
    char *first_module; /* after the replacements; NULL if only loading can tell */
    bool is_named_by_user, is_submitted, is_searched, is_used;
    bool is_sound;
    struct structure_file structure;
    struct error *error;
};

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

bool library_add_file(struct library *library, const char *path, bool is_named_by_user,
                      struct error *error) {
    struct library_file *file = allocate(1, sizeof *file);
    *file = (struct library_file){
        .task.run = load, .path = copy_string(path), .is_named_by_user = is_named_by_user};
    array_push(&library->files, file);
    if (!file_map(path, &file->contents, error))
        return false;
    char *name = hpcstruct_first_module(file->contents.bytes);
    if (!name)
        return finish_loading(library, file, error);
    file->first_module = path_replace(library->rules, name);
    free(name);
    return true;
}

bool library_add_measurement(struct library *library, const char *directory, struct error *error) {
    char *structs = path_join(directory, "structs");
    struct string_list names = {0};
    bool done = !path_is_directory(structs) || directory_list(structs, &names, error);
    for (size_t i = 0; done && i < names.count; i++) {
        const char *extension = strrchr(names.items[i], '.');
        if (!extension || strcasecmp(extension, ".hpcstruct") != 0)
            continue;
        char *path = path_join(structs, names.items[i]);
        done = library_add_file(library, path, false, error);
        free(path);
    }
    string_list_free(&names);
    free(structs);
    return done;
}

static struct library_file *find_by_first_module(const struct library *library, const char *path,
                                                 enum path_likeness least) {
    struct library_file *found = NULL;
    for (size_t i = 0; i < library->files.count; i++) {
        struct library_file *file = library->files.items[i];
        enum path_likeness likeness =
            file->first_module ? path_compare(file->first_module, path) : PATHS_UNLIKE;
        if (likeness == PATHS_SAME)
            return file;
        if (likeness < least)
            continue;
        if (found && strcmp(found->first_module, file->first_module) != 0)
            return NULL; /* a guess between two binaries could be wrong */
        found = found ? found : file;
    }
    return found;
}

void library_prefetch(struct library *library, const char *module) {
    char *path = path_replace(library->rules, module);
    struct library_file *file = find_by_first_module(library, path, PATHS_SAME);
    if (file)
        start_loading(library, file);
    free(path);
}

static struct structure_module *module_of_file(const struct library *library,
                                               struct library_file *file, const char *path,
                                               enum path_likeness least) {
    for (size_t i = 0; i < file->structure.modules.count; i++) {
        struct structure_module *module = file->structure.modules.items[i];
        char *own = path_replace(library->rules, module->path);
        enum path_likeness likeness = path_compare(own, path);
        free(own);
        if (likeness >= least) {
            file->is_used = true;
            return module;
        }
    }
    return NULL;
}

/* hpcstruct writes one module to a file, but the format allows more. */
static bool find_among_later_modules(struct library *library, const char *path,
                                     struct structure_module **found, struct error *error) {
    for (size_t i = 0; !*found && i < library->files.count; i++) {
        struct library_file *file = library->files.items[i];
        if (!file->is_submitted && !file->is_searched &&
            hpcstruct_has_several_modules(file->contents.bytes))
            start_loading(library, file);
        file->is_searched = true;
        if (!file->is_submitted)
            continue;
        if (!finish_loading(library, file, error))
            return false;
        *found = module_of_file(library, file, path, PATHS_SAME);
    }
    return true;
}

static bool find_in_first_modules(struct library *library, const char *path,
                                  enum path_likeness least, struct structure_module **found,
                                  struct error *error) {
    struct library_file *file = *found ? NULL : find_by_first_module(library, path, least);
    if (file && !finish_loading(library, file, error))
        return false;
    if (file)
        *found = module_of_file(library, file, path, least);
    return true;
}

bool library_find(struct library *library, const char *module, struct structure_module **found,
                  struct error *error) {
    char *path = path_replace(library->rules, module);
    *found = NULL;
    bool done = find_in_first_modules(library, path, PATHS_SAME, found, error) &&
                find_among_later_modules(library, path, found, error) &&
                find_in_first_modules(library, path, PATHS_SAME_TAIL, found, error);
    free(path);
    return done;
}

bool library_check_unused(struct library *library, struct error *error) {
    for (size_t i = 0; i < library->files.count; i++) {
        struct library_file *file = library->files.items[i];
        if (!file->is_named_by_user || file->is_used)
            continue;
        if (!finish_loading(library, file, error))
            return false;
        if (file->first_module &&
            find_by_first_module(library, file->first_module, PATHS_SAME)->is_used)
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
        free(file->first_module);
        free(file->error);
        free(file);
    }
    array_free(&library->files);
}
