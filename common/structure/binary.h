/* What a module's own file says about its sites. The file is an ELF binary, the symbols of a
 * kernel, or the names of logical frames. One that cannot be used gets a warning and says nothing,
 * since the cost is still right without it. Files are open only while binaries_read() runs. */
#ifndef STRUCTURE_BINARY_H
#define STRUCTURE_BINARY_H

#include "base/id_map.h"
#include "base/id_pages.h"
#include "base/workers.h"
#include "structure/source.h"

struct binary {
    const char *module; /* its name; borrowed */
    char *path;         /* NULL if no file was found */
    char *shared_name;  /* that it shares with the files of other hosts or processes, or NULL */
    const struct structure_source *source; /* its kind, once it has been read */
    ARRAY(struct site) sites;
    struct id_pages site_numbers; /* from a scope to one more than the position */
    struct string_list warnings;
    uint32_t link_count;
    struct module_calls calls; /* of a GPU binary: those that lead to its sites */
    struct id_map call_sites;  /* from their addresses to one more than the position of the site */
};

struct module_list {
    struct module **items;
    size_t count, capacity;
};

/* The path of the module's file, which the caller frees, or NULL. */
char *binary_locate(const char *module, const struct path_rules *rules);

/* Takes over the path, which may be NULL. */
void binary_init(struct binary *binary, const char *module, char *path);

bool module_name_is_kernel(const char *module);

/* Whether there ought to be a file for the module where the rules allow a search. */
bool binary_is_expected(const char *module, const struct path_rules *rules);

/* Whether a measurement has kernel symbols of a host that the rules already find some for. */
bool binary_repeats_a_kernel(const char *measurement, const struct path_rules *rules);

/* Gives the one that its scope has already, if any. Valid until the next call. */
struct site *binary_add_site(struct binary *binary, struct site site);

/* Answers the sites of these modules' own files, or only checks them where a structure file gives
 * the chains. The chains go to `stores`, of which there is one for each worker. */
void binaries_read(const struct module_list *modules, const struct executable_options *options,
                   struct workers *workers, struct link_store *stores);

/* NULL if none was added for the scope. */
const struct site *binary_site(struct binary *binary, uint32_t scope);

/* Gives an empty chain the scopes around a site, which may be NULL, from the outermost. */
void binary_find_chain(struct binary *binary, const struct site *site, struct chain *chain);

void binary_free(struct binary *binary);

#endif
