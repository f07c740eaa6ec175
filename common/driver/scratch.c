#include "driver/scratch.h"

#include "base/file.h"
#include "base/output.h"
#include "driver/process.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>

enum {
    OPEN_DIRECTORIES = 32
};

static struct string_list directories;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status;
    (void)type;
    (void)place;
    remove(path);
    return 0;
}

static void remove_directories(void) {
    for (size_t i = 0; i < directories.count; i++)
        nftw(directories.items[i], remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
    string_list_free(&directories);
}

const char *scratch_create(const char *parent, struct error *error) {
    process_hold_signals();
    if (!directory_create(parent, error))
        return NULL;
    char *real = realpath(parent, NULL);
    char *path = real ? format_string("%s/.%s.XXXXXX", real, program_invocation_short_name) : NULL;
    free(real);
    if (!path || !mkdtemp(path)) {
        error_set_errno(error, parent);
        free(path);
        return NULL;
    }
    if (directories.count == 0)
        atexit(remove_directories);
    array_push(&directories, path);
    return path;
}
