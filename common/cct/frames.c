#include "cct/frames.h"

#include "base/file.h"

/* hpcstruct names the file that a link led to, so "[libc-2.28.so]" and "[libm.so.6.1]" can stand
 * for the modules libc.so.6 and libm.so.6. Brackets such as "[clone .cold]" belong to the name. */
static bool names_module(const char *inside, size_t length, const char *module) {
    const char *base = path_base(module);
    if (strlen(base) == length && memcmp(base, inside, length) == 0)
        return true;
    size_t stem = strcspn(base, ".-");
    return stem > 0 && stem < length && memcmp(base, inside, stem) == 0 &&
           (inside[stem] == '.' || inside[stem] == '-');
}

/* Appends a scope's label without the " [MODULE]" that hpcstruct adds to some names. */
static void add_plain_name(struct buffer *name, const struct scopes *scopes, uint32_t id) {
    size_t start = name->count;
    scope_add_label(name, scopes, id);
    if (name->count == start || array_last(name) != ']')
        return;
    const char *module = names_get(&scopes->names, scopes_get(scopes, id)->module);
    const char *text = (const char *)name->items;
    for (size_t at = name->count - 1; at > start + 1; at--) {
        if (text[at] == '[' && text[at - 1] == ' ' &&
            names_module(text + at + 1, name->count - at - 2, module)) {
            name->count = at - 1;
            return;
        }
    }
}

static uint32_t join(struct frames *frames, const struct scopes *scopes, uint32_t id) {
    const struct scope *scope = scopes_get(scopes, id);
    frames->scratch.count = 0;
    add_plain_name(&frames->scratch, scopes, id);
    struct frame frame = {.name = names_add_bytes(&frames->names, buffer_bytes(&frames->scratch)),
                          .scope = id};
    frame.module = names_add(&frames->names, names_get(&scopes->names, scope->module));
    bool is_new;
    uint32_t number =
        id_map_number(&frames->ids, (uint64_t)frame.name << 32 | frame.module, &is_new);
    if (is_new)
        array_push(&frames->list, frame);
    struct frame *known = &frames->list.items[number];
    if (scope->relation == RELATION_CALLED &&
        scopes_get(scopes, known->scope)->relation != RELATION_CALLED)
        known->scope = id;
    return number;
}

void frames_follow(struct frames *frames, const struct scopes *scopes) {
    array_extend(&frames->list, 1);
    for (uint32_t id = (uint32_t)frames->of_scope.count; id < scopes->list.count; id++) {
        uint32_t frame = scope_is_frame(scopes_get(scopes, id)) ? join(frames, scopes, id) : 0;
        array_push(&frames->of_scope, frame);
    }
}

void frames_free(struct frames *frames) {
    array_free(&frames->list);
    names_free(&frames->names);
    id_map_free(&frames->ids);
    array_free(&frames->of_scope);
    array_free(&frames->scratch);
}
