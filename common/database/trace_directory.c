#include "database/trace_directory.h"

#include "base/file.h"
#include "base/text.h"

#include <inttypes.h>

#define EXTENSION ".hpctrace"

bool trace_directory_open(struct trace_directory *directory, const char *path,
                          struct error *error) {
    *directory = (struct trace_directory){0};
    if (!directory_create(path, error))
        return false;
    directory->path = realpath(path, NULL);
    if (!directory->path)
        return fail_errno(error, path);
    directory->staging.directory = directory->path;
    return database_files_list(path, &directory->earlier, error);
}

bool trace_directory_check_input(const struct trace_directory *directory, const char *input,
                                 struct error *error) {
    char *real = directory->earlier.files.count ? realpath(input, NULL) : NULL;
    if (!real)
        return true;
    char *parent = path_directory(real);
    bool is_inside = strcmp(parent, directory->path) == 0;
    free(parent);
    free(real);
    return !is_inside ||
           fail(error, "%s: this input lies in the output directory %s", input, directory->path);
}

/* Counts a use of the name, and returns how many there have been. */
static uint32_t use_name(struct trace_directory *directory, const char *name) {
    uint32_t id = names_add(&directory->names, name);
    array_extend(&directory->uses, (size_t)id + 1);
    return ++directory->uses.items[id];
}

/* A trace that has no file of its own is named as hpcrun would: PROGRAM-RANK-THREAD-HOST-PID-0. */
static char *usual_name(const struct profile *profile) {
    const char *input = profile->trace.path;
    if (input && profile->trace.length == 0)
        return format_string("%s%s", path_base(input),
                             text_ends_with(input, EXTENSION) ? "" : EXTENSION);
    uint64_t host = 0;
    for (size_t i = 0; i < profile->tuple.count; i++) {
        if (profile->tuple.items[i].kind == IDENTIFIER_NODE)
            host = profile->tuple.items[i].physical;
    }
    return format_string("trace-%06u-%03u-%08" PRIx64 "-%" PRIu64 "-0" EXTENSION, profile->rank,
                         profile->thread, host, profile->pid);
}

char *trace_directory_name(struct trace_directory *directory, const struct profile *profile) {
    char *wanted = usual_name(profile);
    char *name = copy_string(wanted);
    uint32_t number = use_name(directory, wanted);
    while (number > 1) {
        replace_string(&name, format_string("%u.%s", number, wanted));
        number = use_name(directory, name) == 1 ? 1 : use_name(directory, wanted);
    }
    free(wanted);
    return name;
}

bool trace_directory_commit(struct trace_directory *directory, struct error *error) {
    return database_files_remove(&directory->earlier, NULL, error) &&
           staging_commit(&directory->staging, error);
}

void trace_directory_free(struct trace_directory *directory) {
    staging_free(&directory->staging);
    array_free(&directory->uses);
    names_free(&directory->names);
    database_files_free(&directory->earlier);
    free(directory->path);
}
