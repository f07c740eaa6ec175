/* The structure files at hand, and which of them describes a module. Only a file's start is read
 * until one of its modules is wanted; it is then loaded on a worker thread. The library owns the
 * files. A zeroed one, with `rules` and `workers` set, is empty. */
#ifndef STRUCTURE_HPCSTRUCT_LIBRARY_H
#define STRUCTURE_HPCSTRUCT_LIBRARY_H

#include "base/id_map.h"
#include "base/workers.h"
#include "structure/hpcstruct/hpcstruct.h"
#include "structure/paths.h"

struct library_file;
struct library_entry;

struct library {
    const struct path_rules *rules;
    struct workers *workers;
    ARRAY(struct library_file *) files;
    size_t searched; /* how many of them have been searched for further modules */
    ARRAY(struct library_entry) entries;
    struct id_map last_entries; /* from a key to one more than the number */
};

/* Of two files for one module, one that is added this way counts first; then one in the rules' own
 * measurement; then the earlier. */
bool library_add_file(struct library *library, const char *path, struct error *error);

/* Adds DIRECTORY/structs/NAME.hpcstruct, if there are any, and borrows `directory`. Sets *differs
 * if another measurement has a different file for one of those modules. */
bool library_add_measurement(struct library *library, const char *directory, bool *differs,
                             struct error *error);

/* Starts to load the file for a module, so that several load side by side. */
void library_prefetch(struct library *library, const char *module);

/* *found is NULL if no file describes the module. */
bool library_find(struct library *library, const char *module, struct structure_module **found,
                  struct error *error);

/* Checks the files that the user named and that were never wanted, and warns of each. */
bool library_check_unused(struct library *library, struct error *error);

/* The workers must be gone. */
void library_free(struct library *library);

#endif
