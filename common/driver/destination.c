#include "driver/destination.h"

#include "base/file.h"
#include "base/output_guard.h"
#include "driver/task.h"
#include "format/database_files.h"

#include <errno.h>
#include <regex.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

char *path_without_end_slashes(const char *path) {
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return copy_bytes(path, length);
}

static bool is_dots(const char *name) {
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

/* Puts "-database" between the pattern's first and last group; NULL if it does not match. */
static char *rename_measurements(const char *input, const char *pattern) {
    enum {
        GROUPS = 4
    };
    regex_t compiled;
    regmatch_t groups[GROUPS];
    if (regcomp(&compiled, pattern, REG_EXTENDED) != 0)
        return NULL;
    bool matches = regexec(&compiled, input, GROUPS, groups, 0) == 0;
    regfree(&compiled);
    if (!matches)
        return NULL;
    regmatch_t start = groups[1];
    regmatch_t end = groups[GROUPS - 1];
    return format_string("%.*s-database%.*s", (int)(start.rm_eo - start.rm_so), input + start.rm_so,
                         (int)(end.rm_eo - end.rm_so), input + MAX(end.rm_so, 0));
}

static char *name_beside(const char *given) {
    char *input = path_without_end_slashes(given);
    char *real = is_dots(path_base(input)) ? realpath(input, NULL) : NULL;
    if (real)
        replace_string(&input, real);
    const char *base = path_base(input);
    char *name = rename_measurements(base, "^(hpctoolkit(-.*)?)-measurements(-[0-9]*)?$");
    char *path = name ? format_string("%.*s%s", (int)(base - input), input, name)
                      : format_string("%s-database", input);
    free(name);
    free(input);
    return path;
}

/* The old hpcprof writes into the working directory, and the new one beside its input. */
char *destination_default(const struct load_plan *plan, bool is_xml) {
    const struct string_list *inputs = &plan->measurements;
    char *name = NULL;
    if (is_xml && inputs->count)
        name =
            rename_measurements(inputs->items[0], "([^/]*hpctoolkit(-[^/]*)?)-measurements([^/]*)");
    else if (inputs->count == 1 && !plan->options->read.lists.count && load_plan_is_on_disk(plan))
        name = name_beside(inputs->items[0]);
    return name ? name : copy_string("hpctoolkit-database");
}

static bool has_number(const char *text, unsigned number) {
    static const char digits[] = "0123456789";
    for (; *(text += strcspn(text, digits)); text += strspn(text, digits)) {
        if (strtoull(text, NULL, 10) == number)
            return true;
    }
    return false;
}

/* Task 0 makes it. But a script may give each task a name of its own, as in "-o db-$RANK", and then
 * each must. A task cannot tell that from a name that all were given and that happens to have its
 * number, so it lets task 0 go first. */
bool destination_leave_to_other_task(struct destination *destination) {
    enum {
        HEAD_START_SECONDS = 2
    };
    const char *path = destination->path;
    struct task_place place;
    if (!task_find_place(&place) || place.count == 1)
        return false;
    destination->is_shared = true;
    if (place.number > 0 && has_number(path, place.number)) {
        sleep(HEAD_START_SECONDS);
        if (destination->replaces || access(path, F_OK) != 0)
            return false;
        message_warning("%s exists, so task %u leaves it as it is", path, place.number);
        return true;
    }
    /* Without a count, task 0 cannot know that it is one of several. */
    if (place.number == (place.count ? 0 : 1))
        message_warning("started as one of several tasks, so only task 0 makes %s; to share the "
                        "work, run hpc-prof once with --launcher",
                        path);
    return place.number > 0;
}

/* `path` is what the user calls the directory. */
static bool check_replaceable(const char *directory, const char *path, struct error *error) {
    struct stat status;
    if (lstat(directory, &status) != 0)
        return true;
    if (!S_ISDIR(status.st_mode) || is_dots(path_base(path)))
        return fail(error, "%s: not a database's own name, so --force does not replace it", path);
    struct database_files list;
    bool done = database_files_list(directory, &list, error);
    if (done && !list.has_main_file && (list.foreign || list.files.count))
        done = fail(error, "%s: not a database, so --force does not replace it", path);
    else if (done && list.foreign)
        done =
            fail(error, "%s%s: not part of a database, so --force does not replace its directory",
                 path, list.foreign + strlen(directory));
    database_files_free(&list);
    return done;
}

static bool is_same_directory(const char *path, const struct stat *before) {
    struct stat now;
    return lstat(path, &now) == 0 && now.st_ino == before->st_ino &&
           now.st_ctim.tv_sec == before->st_ctim.tv_sec &&
           now.st_ctim.tv_nsec == before->st_ctim.tv_nsec;
}

static bool fail_as_existing(const char *path, struct error *error) {
    return fail(error, "%s: exists; --force replaces a database", path);
}

bool destination_check(const struct destination *destination, struct error *error) {
    const char *path = destination->path;
    struct stat before;
    if (lstat(path, &before) != 0)
        return true;
    if (!destination->replaces)
        return fail_as_existing(path, error);
    /* Another hpc-prof may replace it meanwhile. It is checked again when it is moved aside. */
    return output_guard_check_removal(path, error) &&
           (check_replaceable(path, path, error) || !is_same_directory(path, &before));
}

/* Once it is aside, nobody changes it between the check and its removal. */
static bool move_aside(const char *path, const char *aside, struct error *error) {
    if (rename(path, aside) != 0)
        return errno == ENOENT || fail_errno(error, path);
    if (check_replaceable(aside, path, error))
        return true;
    if (rename(aside, path) != 0) {
        char *kept = format_string("%s.%ld", path, (long)getpid());
        if (rename(aside, kept) == 0)
            message_error("%s: another process has taken this name; it is now %s", path, kept);
        free(kept);
    }
    return false;
}

bool destination_publish(const struct destination *destination, const char *built,
                         struct error *error) {
    const char *path = destination->path;
    /* A rename replaces an empty directory, and no other. */
    for (unsigned attempt = 0; rename(built, path) != 0; attempt++) {
        if (errno != ENOTEMPTY && errno != EEXIST)
            return fail_errno(error, path);
        if (!destination->replaces)
            return destination->is_shared || fail_as_existing(path, error);
        char *aside = format_string("%s.%u", built, attempt);
        bool done = move_aside(path, aside, error);
        free(aside);
        if (!done)
            return false;
    }
    return true;
}
