/* Finds the call path of a sample: from the kernel's chain of frame pointers, from the LBR, or by
 * unwinding a copy of the stack. Private to the codec.
 *
 * Names come last, since generated code has none before its process has ended. Until then a context
 * has as its scope a marker, or the number of a frame: a place, and whether it made a call. */
#ifndef FORMAT_PERF_DATA_CALL_PATHS_H
#define FORMAT_PERF_DATA_CALL_PATHS_H

#include "format/perf/data/kernel_names.h"
#include "format/perf/data/sample_fields.h"

static inline uint32_t perf_frame_number(uint32_t place, bool is_call) {
    return PERF_MARKERS + 2 * place + is_call;
}

struct perf_path_step {
    uint32_t frame, context;
};

/* The last path of a thread, whose start the next mostly shares. A zeroed one is empty, and it
 * owns its arrays. */
struct perf_last_path {
    ARRAY(struct perf_path_step) steps;
    ARRAY(uint64_t) frames; /* the stack pointers that its unwinding met */
};

/* Zeroed but for the first two fields, which it borrows, it is ready. */
struct perf_call_paths {
    struct perf_code_map *map;
    struct cct *tree;
    ARRAY(uint32_t) places; /* of the sample in hand, from the innermost */
    bool has_kernel_frames;
    bool lacks_unwinder; /* for a stack that was copied */
    bool has_deferred_stacks;
};

/* The innermost context of the sample. Adds to the thread's signs. */
uint32_t perf_call_path(struct perf_call_paths *paths, const struct perf_sample *sample,
                        struct perf_space *space, struct perf_thread *thread,
                        struct perf_last_path *last);

/* frame_names.c */

/* Gives all contexts of the tree their real scopes. */
void perf_name_frames(struct perf_code_map *map, struct kernel_names *kernel,
                      struct decoded *decoded);

#endif
