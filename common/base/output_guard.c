#include "base/output_guard.h"

#include "base/file.h"
#include "base/id_map.h"
#include "base/text.h"

#include <dirent.h>
#include <fnmatch.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

/* How hpcrun names a profile: PROGRAM-RANK-THREAD-HOST-PID-GENERATION.hpcrun. */
#define MEASURED_PROFILE "*-[0-9][0-9][0-9][0-9][0-9][0-9]-[0-9][0-9][0-9]*-*.hpcrun"

static struct {
    pthread_mutex_t lock;
    struct string_list inputs;
    size_t examined;          /* how many of them are in `identities` */
    struct id_map identities; /* from a hash of device and inode to the position + 1 of an input */
    struct id_map cleared;    /* hashes of directories' paths: a database asks for each source */
    struct id_map origins;    /* hashes of paths */
} guard = {.lock = PTHREAD_MUTEX_INITIALIZER};

void output_guard_add_input(const char *path) {
    pthread_mutex_lock(&guard.lock);
    string_list_add(&guard.inputs, path);
    pthread_mutex_unlock(&guard.lock);
}

static uint64_t hash_path(const char *path) {
    return hash_bytes(bytes_of_string(path), 0);
}

void output_guard_add_origin(const char *path) {
    pthread_mutex_lock(&guard.lock);
    *id_map_place(&guard.origins, hash_path(path)) = true;
    pthread_mutex_unlock(&guard.lock);
}

bool output_guard_check_origins(const char *real_path, struct error *error) {
    pthread_mutex_lock(&guard.lock);
    bool is_origin = id_map_get(&guard.origins, hash_path(real_path));
    pthread_mutex_unlock(&guard.lock);
    return !is_origin || fail(error, "%s: would replace a file of the measurement", real_path);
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

static bool has_measured_profile(const char *path) {
    DIR *directory = opendir(path);
    bool is_found = false;
    for (const struct dirent *entry; directory && !is_found && (entry = readdir(directory));)
        is_found = fnmatch(MEASURED_PROFILE, entry->d_name, 0) == 0;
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

/* A profile that was copied into a working directory does not make that a measurement. */
static bool is_measurement(const char *directory) {
    return (has_subdirectory(directory, "vdso") || has_subdirectory(directory, "structs")) &&
           has_measured_profile(directory);
}

static bool has_name_of_measurement(const char *path) {
    return text_ends_with(path, ".hpcrun") || text_ends_with(path, ".hpctrace");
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
    if (is_measurement(place))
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

static bool check_name(const char *path, const char *place, struct error *error) {
    if (!has_name_of_measurement(path) && !has_name_of_measurement(place))
        return true;
    char *directory = path_is_directory(place) ? copy_string(place) : path_directory(place);
    bool is_safe = !has_measured_profile(directory) ||
                   fail(error, "%s: would be written into the measurement %s", path, directory);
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
        !place || (check_ancestors(path, place, error) && check_name(path, place, error));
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
