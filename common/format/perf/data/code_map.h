/* The code that a recording's addresses lie in: the modules, where each process has mapped them,
 * and the places in them that stacks have shown. Private to the codec. */
#ifndef FORMAT_PERF_DATA_CODE_MAP_H
#define FORMAT_PERF_DATA_CODE_MAP_H

#include "format/perf/data/recording_header.h"
#include "structure/elf/unwinder.h"
#include "structure/paths.h"

#include <time.h>

#define PERF_KERNEL_MODULE "[kernel.kallsyms]"

enum perf_module_kind {
    PERF_MODULE_UNKNOWN, /* all addresses outside the mappings */
    PERF_MODULE_FILE,
    PERF_MODULE_VDSO,
    PERF_MODULE_KERNEL,
    PERF_MODULE_JIT, /* the code that one process generated */
};

/* What a record says about the file that was mapped. Each part is zero if it is unknown. */
struct perf_file_identity {
    struct build_id build_id;
    uint64_t inode, generation;
};

struct perf_module {
    enum perf_module_kind kind;
    char *path;
    struct perf_file_identity identity;
    uint32_t pid; /* of generated code */
    uint8_t signs;
    uint64_t samples;

    /* From the first address that lies in it. */
    bool is_sought;
    struct elf_file file; /* closed if it cannot be used */
    char *refusal;        /* why not, or NULL */
    bool is_verified;     /* as the build that was measured */
    struct frame_tables tables;
    bool has_roots;
    struct ranges roots;
};

/* An address in a module: as its file numbers them if that is open, and otherwise as measured. */
struct perf_place {
    uint64_t address;
    struct perf_module *module;
    struct unwind_rule rule;
    bool has_rule;
    uint8_t signs;
    uint8_t length;          /* of the instruction, if the LBR has needed it */
    bool is_judged, is_root; /* whether call paths start there */
};

struct perf_mapping {
    uint64_t start, end, offset;
    struct perf_module *module; /* NULL for generated code */
};

/* The address space of a process. */
struct perf_space {
    ARRAY(struct perf_mapping) mappings; /* sorted, and apart */
    uint32_t pid;
    uint32_t version; /* no other space has it, nor this one once its mappings change */
    struct perf_module *generated;
};

/* What the last look at an address found. */
struct perf_recent_place {
    uint64_t address;
    uint32_t version, place;
};

enum {
    PERF_RECENT_PLACES = 1 << 14
};

/* It borrows the header and the rules, and owns the rest. Place 0 is in no module. */
struct perf_code_map {
    const struct perf_header *header;
    const struct path_rules *rules;
    time_t written; /* when the recording was last written to, or 0 */

    ARRAY(struct perf_module *) modules;
    struct id_map module_numbers, space_numbers, place_numbers;
    ARRAY(struct perf_space *) spaces;
    ARRAY(struct perf_place) places;
    struct perf_recent_place *recent;
    uint32_t last_version;
    struct perf_space *kernel; /* its mappings are those of the kernel's modules */
    char *kernel_anchor;       /* the name of a symbol, and where it lay */
    uint64_t kernel_anchor_address;
    struct unwinder unwinder;
};

void perf_code_map_init(struct perf_code_map *map, const struct perf_header *header,
                        const struct path_rules *rules);
void perf_code_map_free(struct perf_code_map *map);

/* Finds or adds the space of a process, which stays where it is. */
struct perf_space *perf_space_of(struct perf_code_map *map, uint32_t pid);

/* Takes in an MMAP or MMAP2 record. */
void perf_code_map_add(struct perf_code_map *map, struct perf_record record);
void perf_code_map_fork(struct perf_code_map *map, uint32_t parent, uint32_t child);
void perf_code_map_exec(struct perf_code_map *map, uint32_t pid);

uint32_t perf_place_look_up(struct perf_code_map *map, struct perf_space *space, uint64_t address);

/* The number of the place at an address. Pointers to places are valid until the next call. */
static inline uint32_t perf_place_at(struct perf_code_map *map, struct perf_space *space,
                                     uint64_t address) {
    struct perf_recent_place *recent =
        &map->recent[hash_pair(0, address + space->version) % PERF_RECENT_PLACES];
    if (recent->address != address || recent->version != space->version)
        *recent = (struct perf_recent_place){address, space->version,
                                             perf_place_look_up(map, space, address)};
    return recent->place;
}

/* The unwinder must have its machine. */
static inline const struct unwind_rule *perf_place_rule(struct perf_code_map *map,
                                                        struct perf_place *place) {
    if (!place->has_rule && place->module->file.elf)
        place->rule = unwinder_find_rule(&map->unwinder, &place->module->tables, place->address);
    place->has_rule = true;
    return &place->rule;
}

bool perf_place_is_root(struct perf_place *place);

/* module_files.c */

/* From its mapping, or else from the header. */
struct build_id perf_recorded_build_id(const struct perf_code_map *map,
                                       const struct perf_module *module);

/* Opens the module's file, if the one that was measured can be found. */
void perf_module_open(const struct perf_code_map *map, struct perf_module *module);

/* Whether the recording is of the kernel that runs here. */
bool perf_ran_on_this_kernel(const struct perf_code_map *map);

/* Warns of the files that were needed and could not be used. */
void perf_warn_of_modules(const struct perf_code_map *map, struct decoded *decoded);

#endif
