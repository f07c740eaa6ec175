#include "export/stacks.h"

static uint32_t add_stack(struct stacks *stacks, uint32_t caller, uint32_t frame,
                          const struct scope *position) {
    struct scope place = {.kind = SCOPE_FUNCTION, .address = frame};
    if (stacks->keeps_lines) {
        place.file = position->file;
        place.line = position->line;
    }
    return cct_child(&stacks->tree, caller, scopes_add(&stacks->places, place));
}

static uint32_t find_stack(struct stacks *stacks, uint32_t context) {
    const struct scope *scope = cct_scope(stacks->source, context);
    uint32_t outer = stacks->of_context.items[cct_parent(stacks->source, context)];
    uint32_t frame = frames_of_context(&stacks->frames, stacks->source, context);
    if (frame)
        return add_stack(stacks, outer, frame, scope);
    if (!stacks->keeps_lines || scope->kind == SCOPE_INSTRUCTION || outer == CCT_ROOT)
        return outer;
    return add_stack(stacks, cct_parent(&stacks->tree, outer), stacks_frame(stacks, outer), scope);
}

void stacks_init(struct stacks *stacks, const struct cct *source, bool keeps_lines) {
    *stacks = (struct stacks){.source = source, .keeps_lines = keeps_lines};
    scopes_init(&stacks->places);
    cct_init(&stacks->tree, &stacks->places);
    array_push(&stacks->of_context, CCT_ROOT);
    frames_follow(&stacks->frames, source->scopes);
    for (uint32_t context = 1; context < cct_size(source); context++) {
        uint32_t stack = find_stack(stacks, context);
        array_push(&stacks->of_context, stack);
    }
}

void stacks_free(struct stacks *stacks) {
    frames_free(&stacks->frames);
    scopes_free(&stacks->places);
    cct_free(&stacks->tree);
    array_free(&stacks->of_context);
}
