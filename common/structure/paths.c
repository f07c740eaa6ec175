#include "structure/paths.h"

#include "base/file.h"
#include "base/text.h"
#include "structure/elf/build_id.h"

#include <fts.h>

bool path_rules_add_replacement(struct path_rules *rules, const char *rule, struct error *error) {
    struct buffer sides[2] = {0};
    size_t side = 0;
    for (const char *at = rule; *at; at++) {
        if (at[0] == '=' && side == 0)
            side = 1;
        else
            buffer_add(&sides[side], at[0] == '\\' && at[1] == '=' ? ++at : at, 1);
    }
    bool is_sound = side == 1 && sides[0].count > 0;
    for (size_t i = 0; i < 2; i++) {
        while (sides[i].count > i && array_last(&sides[i]) == '/')
            sides[i].count--;
        if (is_sound)
            string_list_add(&rules->replacements, buffer_text(&sides[i]));
        array_free(&sides[i]);
    }
    return is_sound || fail(error, "a replacement is OLD=NEW, not '%s'", rule);
}

static int compare_last_components(const void *left, const void *right) {
    const char *a = *(char *const *)left;
    const char *b = *(char *const *)right;
    int order = strcmp(path_base(a), path_base(b));
    return order ? order : strcmp(a, b);
}

/* Links to files count; links to directories are not followed. */
static bool add_files_below(struct path_rules *rules, char *directory, struct error *error) {
    FTS *walk = fts_open((char *const[]){directory, NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (!walk)
        return fail_errno(error, directory);
    for (const FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP)
            string_list_add(&rules->files, entry->fts_path);
    }
    fts_close(walk);
    array_sort(&rules->files, compare_last_components);
    return true;
}

bool path_rules_add_directory(struct path_rules *rules, const char *directory,
                              struct error *error) {
    bool is_recursive =
        strcmp(path_base(directory), "+") == 0 || strcmp(path_base(directory), "*") == 0;
    char *top = is_recursive ? path_directory(directory) : copy_string(directory);
    char *real = realpath(top, NULL);
    bool done = real || fail_errno(error, top);
    if (done && !path_is_directory(real))
        done = fail(error, "%s: not a directory", top);
    if (done && is_recursive)
        done = add_files_below(rules, real, error);
    else if (done)
        string_list_add(&rules->directories, real);
    free(top);
    free(real);
    return done;
}

void path_rules_free(struct path_rules *rules) {
    string_list_free(&rules->replacements);
    string_list_free(&rules->directories);
    string_list_free(&rules->files);
    string_list_free(&rules->measurements);
}

/* What follows the prefix, which must end with a component; NULL if it does not match. */
static const char *after_prefix(const char *path, const char *prefix) {
    for (const char *at = prefix; *at; at++) {
        if (at[0] == '*' && (at == prefix || at[-1] == '/') && (at[1] == '/' || at[1] == '\0'))
            path += strcspn(path, "/");
        else if (*path++ != *at)
            return NULL;
    }
    return *path == '/' || *path == '\0' ? path : NULL;
}

char *path_replace(const struct path_rules *rules, const char *name) {
    struct build_id id;
    char *path = build_id_split_module(name, &id);
    replace_string(&path, text_restore(path));
    for (size_t i = 0; i < rules->replacements.count; i += 2) {
        const char *rest = after_prefix(path, rules->replacements.items[i]);
        const char *prefix = rules->replacements.items[i + 1];
        if (rest) {
            rest += *rest == '/' && (*prefix == '\0' || text_ends_with(prefix, "/"));
            replace_string(&path, format_string("%s%s", prefix, rest));
            break;
        }
    }
    return path;
}

static const char *part_in_measurement(const char *path) {
    static const char *const kept[] = {"vdso/", "gpubins/", "cubins/", "kernel_symbols/",
                                       "logical/"};
    size_t directory = (size_t)(path_base(path) - path);
    for (size_t i = 0; i < LENGTH(kept); i++) {
        size_t length = strlen(kept[i]);
        if ((directory == length || (directory > length && path[directory - length - 1] == '/')) &&
            text_starts_with(path + directory - length, kept[i]))
            return path + directory - length;
    }
    return NULL;
}

bool path_is_in_measurement(const char *path) {
    return part_in_measurement(path) != NULL;
}

const char *path_lasting_part(const char *path) {
    const char *part = part_in_measurement(path);
    if (part)
        return part;
    while (text_starts_with(path, "./"))
        path += 2;
    return path;
}

static bool is_tail(const char *tail, const char *path) {
    return tail[0] != '/' && strlen(path) > strlen(tail) && text_ends_with(path, tail) &&
           path[strlen(path) - strlen(tail) - 1] == '/';
}

enum path_likeness path_compare(const char *left, const char *right) {
    const char *a = path_lasting_part(left);
    const char *b = path_lasting_part(right);
    return strcmp(a, b) == 0                ? PATHS_SAME
           : is_tail(a, b) || is_tail(b, a) ? PATHS_SAME_TAIL
                                            : PATHS_UNLIKE;
}

static char *find_file(const char *directory, const char *tail) {
    char *path = path_join(directory, tail);
    if (path_is_file(path))
        return path;
    free(path);
    return NULL;
}

static char *find_in(const struct string_list *directories, const char *tail) {
    char *found = NULL;
    for (size_t i = 0; !found && i < directories->count; i++)
        found = find_file(directories->items[i], tail);
    return found;
}

static size_t shared_components(const char *a, const char *b) {
    size_t shared = 0;
    for (size_t i = strlen(a), j = strlen(b); i > 0 && j > 0 && a[i - 1] == b[j - 1]; i--, j--)
        shared += a[i - 1] == '/' || ((i == 1 && (j == 1 || b[j - 2] == '/')));
    return shared;
}

/* Of the files with that name, the one whose directories agree furthest. */
static char *find_below(const struct string_list *files, const char *path) {
    size_t low = 0;
    for (size_t high = files->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(path_base(files->items[middle]), path_base(path)) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    const char *best = NULL;
    size_t most = 0;
    for (; low < files->count && strcmp(path_base(files->items[low]), path_base(path)) == 0;
         low++) {
        size_t shared = shared_components(path, files->items[low]);
        if (!best || shared > most)
            best = files->items[low];
        most = MAX(most, shared);
    }
    return best && path_is_file(best) ? copy_string(best) : NULL;
}

static char *search(const struct path_rules *rules, const char *path) {
    for (const char *tail = path; *tail; tail = strchrnul(tail, '/')) {
        tail += strspn(tail, "/");
        char *found = find_in(&rules->directories, tail);
        if (found)
            return found;
    }
    return find_below(&rules->files, path);
}

static char *locate_any_build(const struct path_rules *rules, const char *name) {
    char *replaced = path_replace(rules, name);
    char *original = text_restore(name);
    const char *lasting = path_lasting_part(original);
    char *found = NULL;
    bool may_be_inside = lasting[0] != '/' && !(rules->is_foreign && strstr(lasting, "../"));
    if (may_be_inside && rules->own_measurement)
        found = find_file(rules->own_measurement, lasting);
    if (may_be_inside && !found)
        found = find_in(&rules->measurements, lasting);
    if (!found && !rules->is_foreign && path_is_file(replaced))
        found = copy_string(replaced);
    if (!found && !rules->is_foreign && path_is_file(original))
        found = copy_string(original);
    if (!found)
        found = search(rules, replaced);
    free(replaced);
    free(original);
    return found;
}

/* Takes over `path`, which may be NULL. */
static char *keep_if_of_build(char *path, const struct build_id *id) {
    if (path && !build_id_is_of_path(id, path))
        replace_string(&path, NULL);
    return path;
}

char *path_locate_elsewhere(const struct path_rules *rules, const char *name) {
    struct path_rules elsewhere = *rules;
    elsewhere.is_foreign = true;
    return path_locate(&elsewhere, name);
}

char *path_locate(const struct path_rules *rules, const char *name) {
    struct build_id id;
    char *plain = build_id_split_module(name, &id);
    char *found = locate_any_build(rules, plain);
    free(plain);
    if (!id.size)
        return found;
    found = keep_if_of_build(found, &id);
    if (!found && !rules->is_foreign)
        found = path_locate_elsewhere(rules, name);
    if (!found && !rules->is_foreign)
        found = keep_if_of_build(build_id_cached_path(&id, "elf"), &id);
    return found;
}
