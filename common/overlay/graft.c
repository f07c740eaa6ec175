#include "overlay/graft.h"

#include "cct/placeholder.h"

/* Profiles before 04.00 mark entries and placeholders by procedures of the measuring library, and
 * Cilk compiles a procedure into several of one name. */
static uint32_t make_standin(struct grafting *grafting, uint32_t id) {
    struct scopes *scopes = grafting->tree.scopes;
    struct scope scope = *scopes_get(scopes, id);
    const char *name = names_get(&scopes->names, scope.name);
    if (scope.kind != SCOPE_FUNCTION)
        return id;
    if (grafting->joins_cilk_main && strcmp(name, "cilk_main") == 0) {
        scope.address = scope.line = 0;
        return scopes_add(scopes, scope);
    }
    uint32_t marker = scopes_add_for_procedure(scopes, name);
    return marker ? marker : id;
}

static uint32_t standin_for(struct grafting *grafting, uint32_t function) {
    array_extend(&grafting->standins, (size_t)function + 1);
    uint32_t *standin = &grafting->standins.items[function];
    return *standin ? *standin : (*standin = make_standin(grafting, function));
}

bool graft(struct grafting *grafting, uint32_t parent, uint32_t scope, uint32_t *context,
           struct error *error) {
    struct cct *tree = &grafting->tree;
    struct expansion expansion;
    if (!resolver_expand(&grafting->resolver, scope, &expansion, error))
        return false;
    uint32_t first = expansion.scopes[0];
    uint32_t standin = expansion.count > 1 ? standin_for(grafting, first) : first;
    if (standin != first &&
        (parent == CCT_ROOT || scopes_get(tree->scopes, standin)->kind != SCOPE_ENTRY)) {
        first = standin;
        /* What lies inside it is kept only if it tells a line. */
        if (scopes_get(tree->scopes, standin)->kind != SCOPE_FUNCTION &&
            scopes_get(tree->scopes, expansion.scopes[expansion.count - 2])->line == 0)
            expansion.count = 1;
    }
    *context = cct_child(tree, parent, first);
    for (size_t i = 1; i < expansion.count; i++)
        *context = cct_child(tree, *context, expansion.scopes[i]);
    return true;
}

uint32_t graft_unknown(struct grafting *grafting, uint32_t parent) {
    struct cct *tree = &grafting->tree;
    return cct_child(tree, parent, scopes_add(tree->scopes, (struct scope){.kind = SCOPE_UNKNOWN}));
}

void grafting_free(struct grafting *grafting) {
    resolver_free(&grafting->resolver);
    cct_free(&grafting->tree);
    array_free(&grafting->standins);
}
