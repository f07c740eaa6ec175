#include "format/source_copies.h"

#include "base/file.h"
#include "base/output.h"
#include "base/text.h"
#include "cct/made_up_names.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

const char *source_original_name(const char *listed) {
    if (text_starts_with(listed, "./src/"))
        return listed + strlen("./src");
    return text_starts_with(listed, "src/") ? listed + strlen("src") : listed;
}

/* The real path of a readable regular file below `top`, a real path or "", or else NULL. */
static char *find_below(const char *top, const char *name) {
    char *path = format_string("%s%s%s", top, *top ? "/" : "", name);
    char *real = realpath(path, NULL);
    free(path);
    if (real && text_starts_with(real, top) && real[strlen(top)] == '/' && path_is_file(real) &&
        access(real, R_OK) == 0)
        return real;
    free(real);
    return NULL;
}

/* The path that the file had on its own machine starts at *original in the result. */
static char *find_source(const struct string_list *databases, const char *file_name,
                         size_t *original) {
    *original = 0;
    if (file_name_is_made_up(file_name))
        return NULL;
    char *raw = text_restore(file_name);
    char *found = databases->count ? NULL : find_below("", raw);
    for (size_t i = 0; !found && i < databases->count; i++) {
        char *top = path_join(databases->items[i], "src");
        *original = strlen(top);
        found = find_below(top, file_name);
        if (!found)
            found = find_below(top, raw);
        free(top);
    }
    free(raw);
    return found;
}

char *source_find(const struct string_list *databases, const char *file_name) {
    size_t original;
    return find_source(databases, file_name, &original);
}

static bool check_type(const char *path, mode_t type, struct error *error) {
    struct stat status;
    if (lstat(path, &status) != 0)
        return errno == ENOENT || fail_errno(error, path);
    return (status.st_mode & S_IFMT) == type ||
           fail(error, "%s: a link or another file is in the way of a source file's copy", path);
}

/* Creates the directories of `path` that are named from position `start` on. */
static bool make_way(char *path, size_t start, struct error *error) {
    for (char *slash = strchr(path + start, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        bool done = mkdir(path, 0777) == 0 ||
                    (errno == EEXIST ? check_type(path, S_IFDIR, error) : fail_errno(error, path));
        *slash = '/';
        if (!done)
            return false;
    }
    return check_type(path, S_IFREG, error);
}

/* Reads no further than the size, so that files like those of /proc, which state none, can neither
 * block nor leak. The copy gets the original's time, so that a later one shows an edit. */
static bool copy_file(const char *real, const struct stat *status, const char *directory,
                      const char *copy, struct error *error) {
    struct buffer contents = {0};
    char *path = path_join(directory, copy);
    bool done = file_read_start(real, (size_t)status->st_size, &contents, error) &&
                make_way(path, strlen(path) - strlen(copy), error) &&
                output_whole_file(path, buffer_bytes(&contents), error);
    if (done && status->st_mtime <= time(NULL))
        utimensat(AT_FDCWD, path, (struct timespec[]){status->st_atim, status->st_mtim}, 0);
    free(path);
    array_free(&contents);
    return done;
}

bool source_copy_into(const char *directory, const struct string_list *databases,
                      const char *file_name, char **copied, struct error *error) {
    size_t original;
    char *real = find_source(databases, file_name, &original);
    struct stat status;
    bool done = true;
    *copied = NULL;
    if (real && stat(real, &status) == 0) {
        /* The copy bears the repaired name, as that is the one which a viewer will open. */
        char *text = text_copy(bytes_of_string(real + original));
        *copied = format_string("src%s", text);
        free(text);
        done = copy_file(real, &status, directory, *copied, error);
    }
    if (!done)
        replace_string(copied, NULL);
    free(real);
    return done;
}

bool source_read(const struct string_list *databases, const char *file_name, struct buffer *text) {
    char *path = source_find(databases, file_name);
    struct error ignored;
    bool is_read = path && file_read(path, text, &ignored);
    free(path);
    return is_read;
}
