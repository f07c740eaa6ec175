#include "base/output_guard.h"

#include "base/file.h"
#include "base/id_map.h"
#include "base/text.h"

#include <dirent.h>
#include <fnmatch.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

/* How hpcrun starts the name of a thread's file: PROGRAM-RANK-THREAD-HOST-PID-GENERATION. */
#define HPCRUN_STEM "*-[0-9][0-9][0-9][0-9][0-9][0-9]-[0-9][0-9][0-9]*-*"
#define TAU_THREAD "*[0-9].[0-9]*.[0-9]*"

/* Each list of patterns ends with NULL. */
static const char *const hpcrun_profiles[] = {HPCRUN_STEM ".hpcrun", NULL};
static const char *const hpcrun_logs[] = {HPCRUN_STEM ".log", NULL};
/* What only a profiler writes. */
static const char *const measured_names[] = {HPCRUN_STEM ".hpcrun", "*.hpcrun-flat*",
                                             "profile." TAU_THREAD, "dump." TAU_THREAD, NULL};
/* What is read as a profile of the measurement in whose directory it lies. */
static const char *const profile_names[] = {"*.hpcrun", "*.hpcrun-flat*", "profile." TAU_THREAD,
                                            "dump." TAU_THREAD, NULL};

static struct {
    pthread_mutex_t lock;
    struct string_list inputs;
    size_t examined;          /* how many of them are in `identities` */
    struct id_map identities; /* from a hash of device and inode to the position + 1 of an input */
    struct id_map cleared;    /* hashes of directories' paths: a database asks for each source */
    struct id_map listed;     /* likewise, for check_neighbours() */
    struct id_map origins;    /* hashes of the paths of files and of their directories */
} guard = {.lock = PTHREAD_MUTEX_INITIALIZER};

void output_guard_add_input(const char *path) {
    pthread_mutex_lock(&guard.lock);
    string_list_add(&guard.inputs, path);
    pthread_mutex_unlock(&guard.lock);
}

static uint64_t hash_path(const char *path) {
    return hash_bytes(bytes_of_string(path), 0);
}

static bool matches_any(const char *const *patterns, const char *name) {
    while (*patterns && fnmatch(*patterns, name, FNM_CASEFOLD) != 0)
        patterns++;
    return *patterns != NULL;
}

void output_guard_add_origin(const char *path) {
    const char *slash = strrchr(path, '/');
    struct bytes directory = {(const uint8_t *)path, slash ? (size_t)(slash - path) : 0};
    pthread_mutex_lock(&guard.lock);
    *id_map_place(&guard.origins, hash_path(path)) = true;
    *id_map_place(&guard.origins, hash_bytes(directory, 0)) = true;
    pthread_mutex_unlock(&guard.lock);
}

static bool is_origin(const char *real_path) {
    pthread_mutex_lock(&guard.lock);
    bool is_found = id_map_get(&guard.origins, hash_path(real_path));
    pthread_mutex_unlock(&guard.lock);
    return is_found;
}

bool output_guard_check_origins(const char *path, struct error *error) {
    if (is_origin(path) && path_is_file(path))
        return fail(error, "%s: would replace a file of the measurement", path);
    if (!matches_any(profile_names, path_base(path)))
        return true;
    char *directory = path_directory(path);
    char *real = realpath(directory, NULL);
    bool is_safe = !real || !is_origin(real) ||
                   fail(error, "%s: would be written into the measurement %s", path, real);
    free(real);
    free(directory);
    return is_safe;
}

static uint64_t identity_of(const struct stat *status) {
    const uint64_t numbers[] = {status->st_dev, status->st_ino};
    return hash_bytes((struct bytes){(const uint8_t *)numbers, sizeof numbers}, 0);
}

static void examine_inputs(void) {
    for (; guard.examined < guard.inputs.count; guard.examined++) {
        struct stat status;
        if (stat(guard.inputs.items[guard.examined], &status) == 0)
            *id_map_place(&guard.identities, identity_of(&status)) = (uint32_t)guard.examined + 1;
        id_map_clear(&guard.cleared);
    }
}

/* The name of the input that this file or directory is, or NULL. */
static const char *find_input(const struct stat *status) {
    struct stat standard;
    if (fstat(STDIN_FILENO, &standard) == 0 && identity_of(&standard) == identity_of(status))
        return "on standard input";
    uint32_t number = id_map_get(&guard.identities, identity_of(status));
    return number ? guard.inputs.items[number - 1] : NULL;
}

static bool holds_any(const char *path, const char *const *patterns) {
    DIR *directory = opendir(path);
    bool is_found = false;
    for (const struct dirent *entry; directory && !is_found && (entry = readdir(directory));)
        is_found = matches_any(patterns, entry->d_name);
    if (directory)
        closedir(directory);
    return is_found;
}

static bool has_subdirectory(const char *directory, const char *name) {
    char *path = path_join(directory, name);
    bool is_found = path_is_directory(path);
    free(path);
    return is_found;
}

bool directory_is_measurement(const char *directory) {
    return (has_subdirectory(directory, "vdso") || has_subdirectory(directory, "structs")) &&
           holds_any(directory, hpcrun_profiles);
}

static bool has_name_of_measurement(const char *path) {
    return matches_any(profile_names, path_base(path)) || text_ends_with(path, ".hpctrace");
}

/* The real path of as much of `path` as exists, or NULL. The caller frees it. */
static char *existing_part(const char *path) {
    char *part = copy_string(path);
    char *real;
    while (!(real = realpath(part, NULL)) && strcmp(part, ".") != 0 && strcmp(part, "/") != 0)
        replace_string(&part, path_directory(part));
    free(part);
    return real;
}

static bool check_place(const char *path, const char *place, struct error *error) {
    uint32_t *is_cleared = id_map_place(&guard.cleared, hash_path(place));
    struct stat status;
    if (*is_cleared || stat(place, &status) != 0)
        return true;
    const char *input = find_input(&status);
    if (input)
        return fail(error, "%s: would be written into the input %s", path, input);
    if (directory_is_measurement(place))
        return fail(error, "%s: would be written into the measurement %s", path, place);
    *is_cleared = true;
    return true;
}

static bool check_ancestors(const char *path, const char *place, struct error *error) {
    char *ancestor = copy_string(place);
    bool is_safe;
    while ((is_safe = check_place(path, ancestor, error)) && strcmp(ancestor, "/") != 0)
        replace_string(&ancestor, path_directory(ancestor));
    free(ancestor);
    return is_safe;
}

/* Only the nearest directory is listed, since those above it may be large and slow. Before 2020 a
 * measurement had no subdirectory, but hpcrun's logs lie in it. */
static bool check_neighbours(const char *path, const char *place, struct error *error) {
    char *directory = path_is_directory(place) ? copy_string(place) : path_directory(place);
    bool is_claimed = has_name_of_measurement(path) || has_name_of_measurement(place);
    uint32_t *is_cleared = id_map_place(&guard.listed, hash_path(directory) + is_claimed);
    bool is_safe = *is_cleared;
    if (!is_safe && is_claimed)
        is_safe = !holds_any(directory, measured_names);
    else if (!is_safe)
        is_safe = !holds_any(directory, hpcrun_logs) || !holds_any(directory, hpcrun_profiles);
    *is_cleared = is_safe;
    if (!is_safe)
        error_set(error, "%s: would be written into the measurement %s", path, directory);
    free(directory);
    return is_safe;
}

bool output_guard_check(const char *path, struct error *error) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return true; /* a device or a pipe loses nothing */
    char *place = existing_part(path);
    pthread_mutex_lock(&guard.lock);
    examine_inputs();
    bool is_safe =
        !place || (check_ancestors(path, place, error) && check_neighbours(path, place, error));
    pthread_mutex_unlock(&guard.lock);
    free(place);
    return is_safe;
}

bool output_guard_check_removal(const char *directory, struct error *error) {
    char *real = realpath(directory, NULL);
    char *prefix = real ? path_join(real, "") : NULL;
    bool is_safe = true;
    pthread_mutex_lock(&guard.lock);
    for (size_t i = 0; prefix && is_safe && i < guard.inputs.count; i++) {
        char *input = realpath(guard.inputs.items[i], NULL);
        if (input && text_starts_with(input, prefix))
            is_safe = fail(error, "%s: holds the input %s", directory, guard.inputs.items[i]);
        free(input);
    }
    pthread_mutex_unlock(&guard.lock);
    free(prefix);
    free(real);
    return is_safe;
}
