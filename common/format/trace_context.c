#include "format/trace_context.h"

#include "cct/placeholder.h"

static bool is_enclosed_instruction(const struct scope *scope) {
    return scope->kind == SCOPE_INSTRUCTION && scope->relation == RELATION_ENCLOSED;
}

uint32_t xml_statement_context(const struct cct *tree, uint32_t context) {
    uint32_t parent = cct_parent(tree, context);
    bool is_in_line = is_enclosed_instruction(cct_scope(tree, context)) &&
                      cct_scope(tree, parent)->kind == SCOPE_LINE;
    return is_in_line ? parent : context;
}

bool metadb_lists_scope(const struct scope *scope) {
    return !is_enclosed_instruction(scope) && scope->kind != SCOPE_GUARD;
}

uint32_t metadb_listed_context(const struct cct *tree, uint32_t context) {
    if (scope_is_idle(cct_scope(tree, cct_frame(tree, context))))
        return CCT_ROOT;
    while (!metadb_lists_scope(cct_scope(tree, context)))
        context = cct_parent(tree, context);
    return context;
}
