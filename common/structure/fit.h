/* Whether a binary or a structure file is of the build that was measured. A profile names no build
 * id, and the times of files change with every copy, but its addresses tell: a sample is at the
 * start of an instruction, and a caller at the end of a call that can lead to its callee. */
#ifndef STRUCTURE_FIT_H
#define STRUCTURE_FIT_H

#include "structure/binary.h"
#include "structure/hpcstruct/hpcstruct.h"

/* The addresses that can tell, and those of them that contradict the file. */
struct fit {
    size_t addresses, misfits;
    bool is_refuted;
    /* A call misfits, or the samples that do are common in the profiles, rather than just many. It
     * takes that much to overrule a structure file. */
    bool is_plain;
};

/* `signal_frames` has the scopes whose callers were interrupted, and made no call. */
struct fit fit_of_binary(const struct binary *binary, struct id_map *signal_frames);

/* Before the binary is read: notes in each site where the structure puts it, and gives what the
 * structure alone can tell. */
bool fit_of_structure(struct binary *binary, struct structure_module *structure, struct fit *fit,
                      struct error *error);

enum build_relation {
    BUILDS_UNCLEAR,
    BUILDS_SAME,
    BUILDS_DIFFER,
};

/* After the binary is read: whether the structure was made from it. */
enum build_relation fit_compare_builds(const struct binary *binary);

#endif
