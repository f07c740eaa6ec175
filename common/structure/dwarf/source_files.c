#include "structure/dwarf/source_files.h"

#include "base/file.h"
#include "base/text.h"

static bool lies_in(const char *path, const char *directory) {
    return text_starts_with(path, directory) && path[strlen(directory)] == '/';
}

static void drop_dots(char *path) {
    for (char *dot; (dot = strstr(path, "/./"));)
        memmove(dot, dot + 2, strlen(dot + 2) + 1);
}

static uint32_t add_spelling(struct source_files *files, char *path) {
    char *real = files->resolves_links && path[0] == '/' ? realpath(path, NULL) : NULL;
    drop_dots(path);
    uint32_t id = names_add(files->names, real ? real : path);
    free(real);
    return id;
}

const char *source_files_add(struct source_files *files, const char *unit_directory,
                             const char *directory, const char *name) {
    char *path = directory && *directory ? path_join(directory, name) : copy_string(name);
    /* Where the unit's directory is relative, the others often repeat it. */
    if (unit_directory && *unit_directory && !lies_in(path, unit_directory))
        replace_string(&path, path_join(unit_directory, path));
    uint32_t given = names_add(files->names, path);
    array_extend(&files->spellings, (size_t)given + 1);
    if (!files->spellings.items[given])
        files->spellings.items[given] = add_spelling(files, path);
    free(path);
    return names_get(files->names, files->spellings.items[given]);
}
