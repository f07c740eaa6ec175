#include "format/hpcrun/nodes.h"

#include "cct/placeholder.h"
#include "format/hpcrun/parts.h"

/* Real modules must still find room in the load map. */
enum {
    MOST_NAMES_AS_MODULES = 60000
};

/* By context of the stream. */
struct node_place {
    uint32_t frame;  /* the called context that it lies in */
    uint32_t caller; /* the node that called that frame */
    bool is_needed;
};

struct node_conversion {
    struct hpcrun_nodes *nodes;
    const struct cct *tree;
    struct node_place *places;
    struct buffer label;
};

/* What a scope without a module has for an address, or 0. Codes are those of version 04.00. */
static uint64_t bare_address(const struct scope *scope, bool is_sparse) {
    switch (scope->kind) {
    case SCOPE_ENTRY:
        return scope->address == ENTRY_PARTIAL && !is_sparse
                   ? DENSE_PARTIAL_ROOT
                   : entry_point_code((enum entry_point)scope->address);
    case SCOPE_PLACEHOLDER:
        return scope->address > DENSE_PARTIAL_ROOT ? scope->address : 0;
    case SCOPE_ROOT:
    case SCOPE_UNKNOWN:
        return scope->address > DENSE_PARTIAL_ROOT ? scope->address : PLACEHOLDER_UNKNOWN;
    default:
        return 0;
    }
}

/* The format has no names but those of modules, so that is where a name without an address goes,
 * as long as there is room. */
static struct scope stored_scope(struct node_conversion *conversion, uint32_t context,
                                 bool as_call) {
    const struct cct *tree = conversion->tree;
    const struct scope *scope = cct_scope(tree, context);
    struct hpcrun_nodes *nodes = conversion->nodes;
    struct names *modules = &nodes->scopes.names;
    struct scope stored = {.kind = SCOPE_INSTRUCTION,
                           .address = bare_address(scope, nodes->is_sparse)};
    if (stored.address)
        return stored;
    if (scope->module &&
        (scope->kind == SCOPE_INSTRUCTION || (scope->kind == SCOPE_FUNCTION && scope->address))) {
        stored.module = names_add(modules, cct_name(tree, scope->module));
        stored.address = scope->address;
    } else {
        conversion->label.count = 0;
        scope_add_label(&conversion->label, tree->scopes, cct_scope_id(tree, context));
        const char *label = buffer_text(&conversion->label);
        stored.module = names_count(modules) < MOST_NAMES_AS_MODULES ? names_add(modules, label)
                                                                     : names_find(modules, label);
        if (!stored.module) {
            stored.address = FIRST_NAMED_FRAME + names_add(&nodes->frame_names, label) - 1;
            return stored;
        }
    }
    stored.role = as_call ? ROLE_CALL : ROLE_SAMPLE;
    stored.address += as_call && !nodes->is_sparse; /* a dense profile has the return address */
    return stored;
}

/* A loop, line or inlined function has no address, so its frame stands for it. */
static uint32_t node_of(struct node_conversion *conversion, uint32_t context, bool as_call) {
    if (context == CCT_ROOT && as_call)
        return CCT_ROOT;
    const struct node_place *place = &conversion->places[context];
    const struct scope *scope = cct_scope(conversion->tree, context);
    bool has_address = scope->kind == SCOPE_INSTRUCTION && !scope_is_symbolic(scope);
    struct scope stored = stored_scope(conversion, has_address ? context : place->frame, as_call);
    struct hpcrun_nodes *nodes = conversion->nodes;
    return cct_child(&nodes->tree, place->caller, scopes_add(&nodes->scopes, stored));
}

void hpcrun_nodes_make(struct hpcrun_nodes *nodes, const struct cct *tree, struct profile *profile,
                       bool is_sparse) {
    *nodes = (struct hpcrun_nodes){.is_sparse = is_sparse};
    scopes_init(&nodes->scopes);
    cct_init(&nodes->tree, &nodes->scopes);
    struct node_place *places = allocate(cct_size(tree), sizeof *places);
    struct node_conversion conversion = {nodes, tree, places, {0}};
    for (size_t i = 0; i < profile->values.count; i++)
        places[profile->values.items[i].context].is_needed = true;
    for (uint32_t context = (uint32_t)cct_size(tree) - 1; context != CCT_ROOT; context--)
        places[cct_parent(tree, context)].is_needed |= places[context].is_needed;
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        uint32_t parent = cct_parent(tree, context);
        if (!places[context].is_needed)
            continue;
        if (cct_scope(tree, context)->relation == RELATION_CALLED)
            places[context] =
                (struct node_place){context, node_of(&conversion, parent, true), true};
        else
            places[context] = places[parent];
    }
    for (size_t i = 0; i < profile->values.count; i++) {
        struct value *value = &profile->values.items[i];
        value->context = node_of(&conversion, value->context, false);
    }
    array_free(&conversion.label);
    free(places);
}

void hpcrun_nodes_free(struct hpcrun_nodes *nodes) {
    cct_free(&nodes->tree);
    scopes_free(&nodes->scopes);
    names_free(&nodes->frame_names);
}
