/* Build ids, which tell one build of a binary from all others.
 * A module whose build is known is named "PATH (build id HEX)" until hpc-overlay has found it. */
#ifndef STRUCTURE_ELF_BUILD_ID_H
#define STRUCTURE_ELF_BUILD_ID_H

#include "structure/elf/elf_file.h"

enum {
    MOST_BUILD_ID_BYTES = 20 /* the kernel and perf keep no more */
};

/* Padded with zeros, since perf before 5.11 does not keep the size. Zeroed, it is unknown. */
struct build_id {
    uint8_t bytes[MOST_BUILD_ID_BYTES];
    uint8_t size;
};

struct build_id build_id_of_bytes(struct bytes bytes);
struct build_id build_id_of_file(const struct elf_file *file);

static inline bool build_ids_are_equal(const struct build_id *a, const struct build_id *b) {
    return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

bool build_id_is_of_path(const struct build_id *id, const char *path);

/* The caller frees these three results. */

char *build_id_name_module(const char *path, const struct build_id *id);

/* The path in such a name, or the whole of any other, for which `id` is zeroed. */
char *build_id_split_module(const char *module, struct build_id *id);

/* Where perf's cache would keep the file `kind` ("elf", "vdso" or "kallsyms") of a build. NULL if
 * it is not there. */
char *build_id_cached_path(const struct build_id *id, const char *kind);

#endif
