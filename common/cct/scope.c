#include "cct/scope.h"

#include "base/file.h"
#include "base/number.h"
#include "cct/made_up_names.h"

const char *const scope_kind_names[SCOPE_KINDS] = {
    "root", "entry", "instruction", "function", "loop",
    "line", "guard", "placeholder", "variable", "unknown",
};
const char *const relation_names[RELATIONS] = {"called", "inlined", "enclosed"};
const char *const role_names[ROLES] = {"", "call", "sample", "gpu-sample"};
const char *const region_kind_names[REGION_KINDS] = {
    "",     "computation", "mpi",    "gpu",  "parallel",    "barrier",
    "lock", "io",          "memory", "idle", "measurement",
};

void scopes_init(struct scopes *scopes) {
    *scopes = (struct scopes){.indexed = 1};
    array_push(&scopes->list, (struct scope){.kind = SCOPE_ROOT});
}

void scopes_free(struct scopes *scopes) {
    array_free(&scopes->list);
    scopes_free_index(scopes);
    names_free(&scopes->names);
}

void scopes_free_index(struct scopes *scopes) {
    free(scopes->slots);
    scopes->slots = NULL;
    scopes->slot_count = 0;
    scopes->indexed = 1;
}

static void grow_index(struct scopes *scopes) {
    size_t count = MAX(scopes->slot_count, 256);
    while (count <= 2 * scopes->list.count)
        count *= 2;
    scopes_free_index(scopes);
    scopes->slots = reallocate(NULL, count, sizeof *scopes->slots);
    memset(scopes->slots, 0, count * sizeof *scopes->slots);
    scopes->slot_count = count;
}

static bool are_equal(const struct scope *a, const struct scope *b) {
    return a->address == b->address && a->module == b->module && a->name == b->name &&
           a->file == b->file && a->line == b->line && a->kind == b->kind &&
           a->relation == b->relation && a->role == b->role && a->group == b->group &&
           a->region == b->region;
}

/* Returns the scope that equals this one; if there is none, that is from now on `id`. */
static inline uint32_t intern(struct scopes *scopes, struct scope scope, uint32_t id) {
    uint64_t source = ((uint64_t)scope.name << 32 | scope.line) * 0x2545f4914f6cdd1dU + scope.file;
    uint64_t sort = (uint64_t)scope.module << 12 | (unsigned)scope.kind << 4 |
                    (unsigned)scope.relation << 2 | scope.role;
    uint32_t hash = hash_pair(scope.address ^ sort << 32, source);
    uint32_t id_bits = (uint32_t)(scopes->slot_count - 1);
    uint32_t position = hash & id_bits;
    for (uint32_t slot; (slot = scopes->slots[position]); position = (position + 1) & id_bits) {
        if (((slot ^ hash) & ~id_bits) == 0 &&
            are_equal(scopes_get(scopes, slot & id_bits), &scope))
            return slot & id_bits;
    }
    scopes->slots[position] = (hash & ~id_bits) | id;
    return id;
}

uint32_t scopes_add(struct scopes *scopes, struct scope scope) {
    if (scopes->slot_count <= 2 * scopes->list.count)
        grow_index(scopes);
    for (; scopes->indexed < scopes->list.count; scopes->indexed++)
        intern(scopes, scopes->list.items[scopes->indexed], (uint32_t)scopes->indexed);
    uint32_t id = intern(scopes, scope, (uint32_t)scopes->list.count);
    if (id == scopes->list.count) {
        scopes_append(scopes, scope);
        scopes->indexed++;
    }
    return id;
}

uint32_t scopes_import(struct scopes *scopes, const struct scopes *other, uint32_t id) {
    struct scope scope = *scopes_get(other, id);
    scope.name = names_add(&scopes->names, names_get(&other->names, scope.name));
    scope.file = names_add(&scopes->names, names_get(&other->names, scope.file));
    scope.module = names_add(&scopes->names, names_get(&other->names, scope.module));
    scope.group = names_add(&scopes->names, names_get(&other->names, scope.group));
    return scopes_add(scopes, scope);
}

static void add_place(struct buffer *label, const char *lead, const char *path,
                      const struct scope *scope) {
    buffer_add_text(label, lead);
    buffer_add_text(label, *path ? path_base(path) : UNKNOWN_FILE);
    buffer_add_u8(label, ':');
    buffer_add_decimal(label, scope->line);
}

void scope_add_label(struct buffer *label, const struct scopes *scopes, uint32_t id) {
    const struct scope *scope = scopes_get(scopes, id);
    const char *file = names_get(&scopes->names, scope->file);
    if (scope->name && scope->kind != SCOPE_INSTRUCTION) {
        buffer_add_text(label, names_get(&scopes->names, scope->name));
    } else if (scope->kind == SCOPE_LOOP) {
        add_place(label, "loop at ", file, scope);
    } else if (scope->kind == SCOPE_LINE) {
        add_place(label, "", file, scope);
    } else if (scope->kind == SCOPE_GUARD) {
        add_place(label, "inlined from ", file, scope);
    } else if (scope->module) {
        buffer_add_text(label, path_base(names_get(&scopes->names, scope->module)));
        buffer_add_u8(label, '+');
        buffer_add_hex(label, scope->address);
    } else {
        buffer_add_text(label, scope->kind == SCOPE_ROOT ? "<total>" : "<unknown>");
    }
}
