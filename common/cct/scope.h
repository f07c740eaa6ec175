/* Scopes: the places in a program, each kept once and known by a dense id. Id 0 is the root. The
 * table owns the names that its scopes refer to. */
#ifndef CCT_SCOPE_H
#define CCT_SCOPE_H

#include "base/names.h"

/* The values of these four enumerations are stored in streams. */
enum scope_kind {
    SCOPE_ROOT,
    SCOPE_ENTRY,       /* address: an enum entry_point */
    SCOPE_INSTRUCTION, /* module, address, role; name: how it was logically unwound, or 0 */
    SCOPE_FUNCTION,    /* name, file, line, module; address: its entry, or 0 */
    SCOPE_LOOP,        /* file, line, module; address: its entry */
    SCOPE_LINE,        /* file, line, module */
    SCOPE_GUARD,       /* file, line, module: code from another file with no known call */
    SCOPE_PLACEHOLDER, /* name; address: its code (cct/placeholder.h), or 0 */
    SCOPE_VARIABLE,    /* name; module and address if it has them */
    SCOPE_UNKNOWN,
    SCOPE_KINDS,
};

/* How a context stands to its parent. Exclusive cost passes up through enclosure only. */
enum relation {
    RELATION_CALLED,
    RELATION_INLINED,
    RELATION_ENCLOSED,
    RELATIONS,
};

enum role {
    ROLE_NONE,       /* not an instruction */
    ROLE_CALL,       /* has the children of a node */
    ROLE_SAMPLE,     /* has the values and the trace id of a node */
    ROLE_GPU_SAMPLE, /* a sample that is not unwound: calls down from its parent are unknown */
    ROLES,
};

/* What an instrumenting tool states about a region of code. It overrules what the name suggests. */
enum region_kind {
    REGION_UNSTATED,
    REGION_COMPUTATION,
    REGION_MPI,
    REGION_GPU,      /* a call of a GPU's runtime, or an operation on the device */
    REGION_PARALLEL, /* the work within an OpenMP construct */
    REGION_BARRIER,  /* among threads; also the wait for tasks */
    REGION_LOCK,     /* the wait to enter a critical or ordered section, or for a lock */
    REGION_IO,
    REGION_MEMORY,
    REGION_IDLE,
    REGION_MEASUREMENT, /* the tool's own work, such as flushing its buffer */
    REGION_KINDS,
};

/* Every field is part of the identity. name, file, module and group are ids of names. */
struct scope {
    uint64_t address;
    uint32_t name;
    union {
        uint32_t file;
        uint32_t symbol; /* of an instruction from perf: see scope_is_symbolic() */
    };
    uint32_t module, line;
    union {
        uint32_t group; /* the path of its structure group, such as "solver/setup"; usually 0 */
        uint32_t mix;   /* of an enclosed instruction: the text of cct/block_mix.h, or 0 */
    };
    uint8_t kind, relation, role, region;
};

/* An instruction within a known line or function. Any other stands for a frame of its own. */
static inline bool scope_is_enclosed_instruction(const struct scope *scope) {
    return scope->kind == SCOPE_INSTRUCTION && scope->relation == RELATION_ENCLOSED;
}

static inline uint32_t scope_group(const struct scope *scope) {
    return scope_is_enclosed_instruction(scope) ? 0 : scope->group;
}

static inline uint32_t scope_mix(const struct scope *scope) {
    return scope_is_enclosed_instruction(scope) ? scope->mix : 0;
}

/* An instruction that perf gave as a symbol and an offset, "solve+0x1a". Of its address only the
 * place within a page is certain. hpc-overlay finds the true address, or drops the instruction. */
static inline bool scope_is_symbolic(const struct scope *scope) {
    return scope->kind == SCOPE_INSTRUCTION && scope->symbol;
}

struct scopes {
    ARRAY(struct scope) list;
    struct names names;

    /* A hash table that is built only when scopes_add() needs it. At most half of its slots are
     * used, so an id leaves the high bits of its slot free, and those hold a part of its hash. */
    uint32_t *slots;
    size_t slot_count, indexed;
};

void scopes_init(struct scopes *scopes);
void scopes_free(struct scopes *scopes);

/* Pointers to scopes are valid until the next call. */
uint32_t scopes_add(struct scopes *scopes, struct scope scope);

/* Frees what scopes_add() needs, which it builds again if it is called. */
void scopes_free_index(struct scopes *scopes);

/* Adds a scope without looking for an equal one. */
static inline uint32_t scopes_append(struct scopes *scopes, struct scope scope) {
    array_push(&scopes->list, scope);
    return (uint32_t)scopes->list.count - 1;
}

/* A scope that has nothing but a name, such as a placeholder without a code. */
static inline uint32_t scopes_add_named(struct scopes *scopes, enum scope_kind kind,
                                        struct bytes name) {
    return scopes_add(scopes, (struct scope){.kind = (uint8_t)kind,
                                             .name = names_add_bytes(&scopes->names, name)});
}

/* Adds a scope of another table, with its names. */
uint32_t scopes_import(struct scopes *scopes, const struct scopes *other, uint32_t id);

static inline const struct scope *scopes_get(const struct scopes *scopes, uint32_t id) {
    return &scopes->list.items[id];
}

/* The words of the NDJSON encoding. */
extern const char *const scope_kind_names[SCOPE_KINDS];
extern const char *const relation_names[RELATIONS];
extern const char *const role_names[ROLES];
extern const char *const region_kind_names[REGION_KINDS];

/* Appends what a person would call the scope: "solve", "loop at solver.c:40", "libm.so+0x1a2b". */
void scope_add_label(struct buffer *label, const struct scopes *scopes, uint32_t id);

#endif
