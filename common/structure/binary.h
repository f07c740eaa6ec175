/* What a module's own file says about its sites. The file is an ELF binary, the symbols of a
 * kernel, or the names of logical frames. One that cannot be used gets a warning and says nothing,
 * since the cost is still right without it. Files are open only while binaries_read() runs. */
#ifndef STRUCTURE_BINARY_H
#define STRUCTURE_BINARY_H

#include "base/id_map.h"
#include "base/workers.h"
#include "structure/executable.h"

struct binary {
    char *path;        /* NULL if no file was found */
    char *shared_name; /* that it shares with the files of other hosts or processes, or NULL */
    bool is_kernel;
    bool is_logical;  /* its chains stand for the instruction, rather than around it */
    bool only_checks; /* a structure file gives the chains */
    ARRAY(struct site) sites;
    struct id_map site_numbers; /* from a scope to one more than the position */
    struct string_list warnings;
    uint32_t link_count;
};

struct binary_list {
    struct binary **items;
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

/* Answers their sites. The chains go to `stores`, of which there is one for each lane. */
void binaries_read(const struct binary_list *binaries, const struct executable_options *options,
                   struct workers *workers, struct link_store *stores);

/* NULL if none was added for the scope. */
const struct site *binary_site(struct binary *binary, uint32_t scope);

/* Fills an empty chain, or leaves it empty. */
void binary_find(struct binary *binary, uint32_t scope, struct chain *chain);

void binary_free(struct binary *binary);

#endif
