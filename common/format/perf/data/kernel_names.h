/* Names for addresses in the kernel, from the symbols of the very kernel that was measured: the
 * copy in perf's cache, or else those of the running one if it is the same. Private to the codec.
 */
#ifndef FORMAT_PERF_DATA_KERNEL_NAMES_H
#define FORMAT_PERF_DATA_KERNEL_NAMES_H

#include "base/workers.h"
#include "format/perf/data/code_map.h"
#include "structure/elf/symbols.h"

struct kernel_table {
    const struct symbols *symbols; /* NULL if there are none */
    uint64_t shift;                /* from a measured address to that of the symbols */
};

/* A zeroed one has no names, and can be freed. It must not move once it is opened. */
struct kernel_names {
    struct task loading;
    struct workers *workers;
    struct build_id id;
    char *cached_path, *anchor; /* the first may be NULL */
    uint64_t anchor_address;
    bool is_running;
    struct symbols cached;
    struct kernel_table table;
};

/* Starts to read the symbols on another thread, since that takes as long as most recordings. */
void kernel_names_open(struct kernel_names *names, const struct perf_code_map *map);

/* Waits for that. False if the measured kernel's symbols are not to be had. */
bool kernel_names_are_known(struct kernel_names *names);

/* Empty if nothing names the address. */
struct bytes kernel_names_find(const struct kernel_names *names, uint64_t address);

void kernel_names_free(struct kernel_names *names);

#endif
