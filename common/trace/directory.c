#include "trace/directory.h"

#include "base/file.h"
#include "base/text.h"
#include "format/experiment/experiment.h"
#include "format/metadb/container.h"

#include <inttypes.h>

#define EXTENSION ".hpctrace"

/* hpcviewer joins the *.hpctrace files into experiment.mt, and from then on reads only that. */
static bool is_trace_output(const char *name, bool for_tracedb) {
    return for_tracedb ? strcmp(name, db_file_name(DB_TRACE)) == 0
                       : text_ends_with(name, EXTENSION) || strcmp(name, "experiment.mt") == 0;
}

bool trace_directory_open(struct trace_directory *directory, const char *path, bool for_tracedb,
                          struct error *error) {
    *directory = (struct trace_directory){0};
    if (!directory_create(path, error))
        return false;
    directory->path = realpath(path, NULL);
    if (!directory->path)
        return fail_errno(error, path);
    directory->staging.directory = directory->path;
    /* First the file that gives the earlier traces' ids their meaning, and would give ours a false
     * one. */
    string_list_add(&directory->earlier, for_tracedb ? db_file_name(DB_META) : EXPERIMENT_FILE);
    struct string_list names = {0};
    bool done = directory_list(path, &names, error);
    for (size_t i = 0; done && i < names.count; i++) {
        if (text_ends_with(names.items[i], ".hpcrun"))
            done = fail(error, "%s: holds measurements; a database needs its own directory", path);
        else if (is_trace_output(names.items[i], for_tracedb))
            string_list_add(&directory->earlier, names.items[i]);
    }
    string_list_free(&names);
    return done;
}

bool trace_directory_check_input(const struct trace_directory *directory, const char *input,
                                 struct error *error) {
    char *real = directory->earlier.count > 1 ? realpath(input, NULL) : NULL;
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

/* A trace that shares its file is named as hpcrun would: PROGRAM-RANK-THREAD-HOST-PID-0. */
static char *usual_name(const struct profile *profile) {
    const char *input = profile->strings[PROFILE_TRACE];
    if (profile->trace_slice.length == 0)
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

/* hpcviewer finds rank and thread from the end of a name, so a repeated one changes at its start.
 */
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
    bool done = true;
    for (size_t i = 0; done && i < directory->earlier.count; i++)
        done = directory_remove_file(directory->path, directory->earlier.items[i], error);
    return done && staging_commit(&directory->staging, error);
}

void trace_directory_free(struct trace_directory *directory) {
    staging_free(&directory->staging);
    array_free(&directory->uses);
    names_free(&directory->names);
    string_list_free(&directory->earlier);
    free(directory->path);
}
