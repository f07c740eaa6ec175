/* The scopes that stand for no code: entry points and placeholders. Profiles of version 04.00 name
 * them by an 8-byte code, older ones by a procedure of the measuring library. */
#ifndef CCT_PLACEHOLDER_H
#define CCT_PLACEHOLDER_H

#include "base/text.h"
#include "cct/scope.h"

/* The numbers are those of meta.db. */
enum entry_point {
    ENTRY_PARTIAL,
    ENTRY_MAIN_THREAD,
    ENTRY_APPLICATION_THREAD,
    ENTRY_POINTS,
};

/* A code is its 8 characters read as a big-endian number: PLACEHOLDER_CODE("GPUKernl"). */
#define PLACEHOLDER_CODE(characters) load_be64(characters)
#define PLACEHOLDER_IDLE PLACEHOLDER_CODE("NoActvty")
#define PLACEHOLDER_GPU_RUNTIME PLACEHOLDER_CODE("GPURunTm")
#define PLACEHOLDER_UNKNOWN PLACEHOLDER_CODE("*Unnorm ")

/* "partial call paths", "main thread", "application thread" */
extern const char *const entry_point_names[ENTRY_POINTS];

/* What they are called as frames: "<program root>" and so on. */
extern const char *const entry_frame_names[ENTRY_POINTS];

/* The entry that a code stands for directly below the root, or ENTRY_POINTS. */
enum entry_point entry_point_of_code(uint64_t code);
uint64_t entry_point_code(enum entry_point entry);

struct scope entry_point_scope(struct scopes *scopes, enum entry_point entry);
uint32_t scopes_add_entry(struct scopes *scopes, enum entry_point entry);

/* The placeholder or unknown scope that a code stands for anywhere else. */
uint32_t scopes_add_code(struct scopes *scopes, uint64_t code);

/* The entry or placeholder that a procedure stands for, or 0 if it is an ordinary one. The name
 * may be followed by a space and more, as in "monitor_main [libmonitor.so]". */
uint32_t scopes_add_for_procedure(struct scopes *scopes, const char *name);

/* The placeholder that a database shows under this name, such as "<gpu copy>", or 0 if none is. */
uint32_t scopes_add_for_shown_name(struct scopes *scopes, const char *name);

/* The time between the calls that a tracer recorded, in which a thread ran something else. */
#define UNTRACED_CODE "<untraced code>"

/* Whether a placeholder of this name stands for an operation on a GPU, as "<gpu copyin>" does. */
static inline bool name_is_of_gpu_operation(const char *name) {
    return text_starts_with(name, "<gpu ") || text_starts_with(name, "<omp tgt ");
}

/* What a GPU's runtime does of its own accord has no caller, and yet its call path is whole. */
static inline bool scope_is_gpu_runtime(const struct scope *scope) {
    return scope->kind == SCOPE_PLACEHOLDER && scope->address == PLACEHOLDER_GPU_RUNTIME;
}

static inline bool scope_is_idle(const struct scope *scope) {
    return scope->kind == SCOPE_PLACEHOLDER && scope->address == PLACEHOLDER_IDLE;
}

#endif
