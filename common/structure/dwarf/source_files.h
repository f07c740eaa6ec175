/* The paths of source files, each spelled in one way however the compiler was given it. */
#ifndef STRUCTURE_DWARF_SOURCE_FILES_H
#define STRUCTURE_DWARF_SOURCE_FILES_H

#include "base/names.h"

struct source_files {
    struct names *names;       /* borrowed; holds the paths */
    bool resolves_links;       /* as hpcstruct does, where the file exists */
    ARRAY(uint32_t) spellings; /* by the id of a path as it was given: that of the result, or 0 */
};

/* `name` in `directory`, and that in `unit_directory`; either may be NULL. */
const char *source_files_add(struct source_files *files, const char *unit_directory,
                             const char *directory, const char *name);

#endif
