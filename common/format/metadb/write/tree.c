#include "format/metadb/write/tree.h"

#include "cct/placeholder.h"

static uint32_t add_node(struct db_tree *db_tree, uint32_t parent, uint32_t scope, uint32_t id) {
    array_push(&db_tree->ids, id);
    array_push(&db_tree->depths, db_tree->depths.items[parent] + 1);
    return cct_append(&db_tree->nodes, parent, scope);
}

void db_tree_init(struct db_tree *db_tree, struct scopes *scopes) {
    *db_tree = (struct db_tree){0};
    cct_init(&db_tree->nodes, scopes);
    array_extend(&db_tree->ids, 1);
    array_extend(&db_tree->depths, 1);
    array_extend(&db_tree->contexts, 1);
    /* It must precede its children, which can precede the stream's own entry of that kind. */
    add_node(db_tree, CCT_ROOT, cct_scope_id(&db_tree->nodes, CCT_ROOT), 0);
}

static uint32_t add_top_level(struct db_tree *db_tree, const struct cct *tree, uint32_t context) {
    const struct scope *scope = cct_scope(tree, context);
    uint32_t scope_id = cct_scope_id(tree, context);
    if (scope->kind == SCOPE_ENTRY && scope->address == ENTRY_PARTIAL) {
        if (!db_tree->ids.items[DB_UNKNOWN_ENTRY]) {
            db_tree->ids.items[DB_UNKNOWN_ENTRY] = context;
            db_tree->entries[ENTRY_PARTIAL] = DB_UNKNOWN_ENTRY;
            return DB_UNKNOWN_ENTRY;
        }
    } else if (scope->kind == SCOPE_ENTRY && !db_tree->entries[scope->address]) {
        db_tree->entries[scope->address] = add_node(db_tree, CCT_ROOT, scope_id, context);
        return db_tree->entries[scope->address];
    }
    db_tree->entries[ENTRY_PARTIAL] = DB_UNKNOWN_ENTRY;
    return add_node(db_tree, DB_UNKNOWN_ENTRY, scope_id, context);
}

static bool is_always_listed(const struct scope *scope) {
    return !scope_is_enclosed_instruction(scope) && scope->kind != SCOPE_GUARD;
}

void db_tree_follow(struct db_tree *db_tree, const struct cct *tree) {
    uint32_t first = (uint32_t)db_tree->contexts.count;
    db_tree->lists_instructions |= db_tree->is_of_database && cct_has_samples_in_lines(tree, first);
    for (uint32_t context = first; context < cct_size(tree); context++) {
        const struct scope *scope = cct_scope(tree, context);
        bool is_listed = is_always_listed(scope) ||
                         (db_tree->lists_instructions && scope->kind == SCOPE_INSTRUCTION);
        struct db_place listed = db_tree->contexts.items[cct_parent(tree, context)];
        if (scope->relation == RELATION_CALLED)
            listed.is_idle = scope_is_idle(scope);
        if (listed.is_idle)
            listed.node = CCT_ROOT;
        else if (is_listed && listed.node == CCT_ROOT)
            listed.node = add_top_level(db_tree, tree, context);
        else if (is_listed)
            listed.node = add_node(db_tree, listed.node, cct_scope_id(tree, context), context);
        array_push(&db_tree->contexts, listed);
    }
}

void db_tree_finish(struct db_tree *db_tree, const struct cct *tree) {
    db_tree_follow(db_tree, tree);
    db_tree->id_count = (uint32_t)cct_size(tree);
    if (db_tree->entries[ENTRY_PARTIAL] && !db_tree->ids.items[DB_UNKNOWN_ENTRY])
        db_tree->ids.items[DB_UNKNOWN_ENTRY] = db_tree->id_count++;
}

void db_tree_free(struct db_tree *db_tree) {
    cct_free(&db_tree->nodes);
    array_free(&db_tree->ids);
    db_tree_forget_contexts(db_tree);
}

void db_tree_forget_contexts(struct db_tree *db_tree) {
    array_free(&db_tree->depths);
    array_free(&db_tree->contexts);
}

uint32_t metadb_listed_context(const struct cct *tree, uint32_t context) {
    if (scope_is_idle(cct_scope(tree, cct_frame(tree, context))))
        return CCT_ROOT;
    while (!is_always_listed(cct_scope(tree, context)))
        context = cct_parent(tree, context);
    return context;
}
