#include "format/metadb/listed.h"

#include "cct/placeholder.h"

bool metadb_lists_scope(const struct scope *scope) {
    return !scope_is_enclosed_instruction(scope) && scope->kind != SCOPE_GUARD;
}

uint32_t metadb_listed_context(const struct cct *tree, uint32_t context) {
    if (scope_is_idle(cct_scope(tree, cct_frame(tree, context))))
        return CCT_ROOT;
    while (!metadb_lists_scope(cct_scope(tree, context)))
        context = cct_parent(tree, context);
    return context;
}
