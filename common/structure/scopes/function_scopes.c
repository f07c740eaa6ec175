#include "structure/scopes/function_scopes.h"

#include "base/file.h"
#include "cct/made_up_names.h"
#include "structure/elf/symbols.h"

/* In the order in which they tell the file of the inlined function around them. */
enum member_kind {
    MEMBER_CALL,
    MEMBER_LOOP,
    MEMBER_STATEMENT,
    MEMBER_NONE,
};

/* The first line of something that is known only by what it holds: the least line of a call or a
 * loop, or else of a statement. */
struct first_line {
    struct file_line of_calls_and_loops, of_statements;
};

/* The function, a loop, or the part of an inlined call that lies directly in one loop. */
struct nested_scope {
    uint32_t parent;
    uint32_t loop, node;
    bool is_inlined;
    enum member_kind file_giver;
    struct first_line first; /* has the file of any scope */
    uint32_t link;           /* in the store; 0 until a site needs it */
};

struct scope_member {
    uint32_t scope;
    enum member_kind kind;
    struct file_line source;
};

/* Holds the loops and statements of one scope that come from one other file. */
struct source_guard {
    struct first_line first;
    uint32_t link;
};

static struct first_line first_line_in(const char *file) {
    return (struct first_line){{file, 0}, {file, 0}};
}

static void first_line_offer(struct first_line *first, const struct scope_member *member) {
    lower_line(member->kind == MEMBER_STATEMENT ? &first->of_statements
                                                : &first->of_calls_and_loops,
               member->source);
}

static struct file_line first_line_get(const struct first_line *first) {
    return first->of_calls_and_loops.line ? first->of_calls_and_loops : first->of_statements;
}

/* Adds the scope, and those around it, at the first call. */
static uint32_t scope_of(struct scope_builder *builder, uint32_t loop, uint32_t node) {
    loop = builder->places.loops.items[loop].shown;
    const struct loop_place *place = &builder->places.loops.items[loop];
    const struct inline_node *nodes = builder->tree.nodes.items;
    struct nested_scope scope = {.loop = loop, .file_giver = MEMBER_NONE};
    scope.is_inlined = nodes[node].depth > nodes[place->node].depth;
    scope.node = scope.is_inlined ? node : place->node;
    uint64_t key = id_map_key(loop, scope.node);
    uint32_t number = key ? id_map_get(&builder->scope_numbers, key) : 0;
    if (number || !key)
        return number;
    struct scope_member member;
    if (scope.is_inlined) {
        scope.parent = scope_of(builder, loop, nodes[node].parent);
        member = (struct scope_member){scope.parent, MEMBER_CALL, nodes[node].call};
    } else {
        uint32_t outer_loop = builder->function->code->loops.items[loop].parent;
        scope.parent = scope_of(builder, outer_loop, place->node);
        scope.first = first_line_in(place->source.file);
        member = (struct scope_member){scope.parent, MEMBER_LOOP, place->source};
    }
    number = (uint32_t)builder->scopes.count;
    array_push(&builder->members, member);
    array_push(&builder->scopes, scope);
    *id_map_place(&builder->scope_numbers, key) = number;
    return number;
}

static struct scope_member member_of(struct scope_builder *builder,
                                     const struct statement *statement) {
    uint32_t scope = scope_of(builder, statement->loop, statement->node);
    return (struct scope_member){scope, MEMBER_STATEMENT, statement->source};
}

static void locate_inlined_functions(struct scope_builder *builder) {
    for (size_t i = 0; i < builder->members.count; i++) {
        const struct scope_member *member = &builder->members.items[i];
        struct nested_scope *scope = &builder->scopes.items[member->scope];
        if (scope->is_inlined && member->source.file && member->kind < scope->file_giver) {
            scope->file_giver = member->kind;
            scope->first = first_line_in(member->source.file);
        }
    }
    for (size_t i = 0; i < builder->members.count; i++) {
        const struct scope_member *member = &builder->members.items[i];
        struct nested_scope *scope = &builder->scopes.items[member->scope];
        if (scope->is_inlined)
            first_line_offer(&scope->first, member);
    }
}

/* NULL if the member lies in its scope's file, and not above the first line of a function. */
static struct source_guard *guard_of(struct scope_builder *builder,
                                     const struct scope_member *member) {
    struct file_line own = first_line_get(&builder->scopes.items[member->scope].first);
    struct file_line source = member->source;
    if (member->kind == MEMBER_CALL || !source.line ||
        (source.line >= own.line && files_are_alike(own.file, source.file)))
        return NULL;
    uint64_t key = hash_bytes(bytes_of_string(path_base(source.file)), member->scope);
    bool is_new;
    uint32_t number = id_map_number(&builder->guard_numbers, key, &is_new);
    if (is_new)
        array_push(&builder->guards, (struct source_guard){.first = first_line_in(source.file)});
    return &builder->guards.items[number - 1];
}

static void locate_guards(struct scope_builder *builder) {
    for (size_t i = 0; i < builder->members.count; i++) {
        struct source_guard *guard = guard_of(builder, &builder->members.items[i]);
        if (guard)
            first_line_offer(&guard->first, &builder->members.items[i]);
    }
}

static const char *plain_name(struct scope_builder *builder, const char *linked_name) {
    if (!linked_name)
        return UNKNOWN_PROCEDURE;
    struct names *names = &builder->store->names;
    uint32_t *id = id_map_place(&builder->plain_names, (uintptr_t)linked_name);
    if (!*id) {
        char *name = builder->function->demangle ? builder->function->demangle(linked_name)
                                                 : symbol_demangle(linked_name);
        *id = names_add(names, name);
        free(name);
    }
    return names_get(names, *id);
}

static struct chain_link enclosed(enum scope_kind kind, struct file_line source) {
    return (struct chain_link){kind, RELATION_ENCLOSED, .file = source.file, .line = source.line};
}

static uint32_t link_of_scope(struct scope_builder *builder, uint32_t number);

/* That of the member's guard, or else of its scope. */
static uint32_t link_around(struct scope_builder *builder, struct scope_member member) {
    uint32_t link = link_of_scope(builder, member.scope);
    struct source_guard *guard = guard_of(builder, &member);
    if (guard && !guard->link)
        guard->link = link_store_add(builder->store, link,
                                     enclosed(SCOPE_GUARD, first_line_get(&guard->first)));
    return guard ? guard->link : link;
}

static uint32_t link_of_scope(struct scope_builder *builder, uint32_t number) {
    struct nested_scope *scope = &builder->scopes.items[number];
    if (scope->link)
        return scope->link;
    uint32_t parent;
    struct chain_link link;
    if (scope->is_inlined) {
        const struct inline_node *node = &builder->tree.nodes.items[scope->node];
        parent = link_store_add(builder->store, link_of_scope(builder, scope->parent),
                                enclosed(SCOPE_LINE, node->call));
        struct file_line first = first_line_get(&scope->first);
        link = (struct chain_link){SCOPE_FUNCTION, RELATION_INLINED,
                                   plain_name(builder, node->name), first.file, .line = first.line};
    } else {
        struct file_line source = builder->places.loops.items[scope->loop].source;
        parent = link_around(builder, (struct scope_member){scope->parent, MEMBER_LOOP, source});
        link = enclosed(SCOPE_LOOP, source);
        link.address = builder->function->code->loops.items[scope->loop].header;
    }
    scope->link = link_store_add(builder->store, parent, link);
    return scope->link;
}

/* The row of the entry. If the function starts with inlined code, hpcstruct takes that code's file
 * for the function's; here the call tells, or an earlier row at the entry. GPU code
 * has no prologue, so there an earlier row always does. */
static struct file_line function_source(const struct inline_tree *tree,
                                        const struct analysed_function *function) {
    const struct source_map *map = tree->map;
    if (map->lines.count == 0)
        return (struct file_line){0};
    struct statement first = inline_tree_statement(tree, function->code, map->lines.items[0].start);
    struct file_line source =
        first.node ? inline_tree_ancestor(tree, first.node, 1)->call : first.source;
    if (first.node || function->is_on_gpu)
        lower_line(&source, map->first_row);
    return source;
}

static void start_function(struct scope_builder *builder) {
    const struct analysed_function *function = builder->function;
    inline_tree_build(&builder->tree, function->map, function->code);
    struct file_line source = function_source(&builder->tree, function);
    loop_places_find(&builder->places, &builder->tree, function->code,
                     source.file ? source.file : function->no_file);
    if (function->is_on_gpu)
        loop_places_fill_lines(&builder->places, &builder->tree);
    builder->scopes.count = builder->members.count = builder->guards.count = 0;
    id_map_free(&builder->scope_numbers);
    id_map_free(&builder->guard_numbers);
    struct chain_link link = {SCOPE_FUNCTION, RELATION_CALLED, function->name,
                              source.file,    source.line,     .address = function->entry};
    array_push(&builder->scopes,
               (struct nested_scope){.first = {source, source},
                                     .link = link_store_add(builder->store, 0, link)});
}

void function_scopes_add(struct scope_builder *builder, const struct analysed_function *function,
                         struct site_span sites) {
    builder->function = function;
    start_function(builder);
    for (size_t i = 0; i < builder->tree.statements.count; i++) {
        struct scope_member member = member_of(builder, &builder->tree.statements.items[i]);
        if (member.source.file)
            array_push(&builder->members, member);
    }
    locate_inlined_functions(builder);
    locate_guards(builder);
    for (size_t i = 0; i < sites.count; i++) {
        struct site *site = sites.items[i];
        struct statement statement =
            inline_tree_statement(&builder->tree, function->code, site->address);
        struct scope_member member = member_of(builder, &statement);
        site->store = builder->store;
        site->innermost = link_around(builder, member);
        if (!member.source.file)
            continue;
        const char *scope_file = builder->scopes.items[member.scope].first.of_statements.file;
        if (member.source.line == 0 && scope_file)
            member.source.file = scope_file;
        site->innermost =
            link_store_add(builder->store, site->innermost, enclosed(SCOPE_LINE, member.source));
    }
}

struct source_position function_scopes_find_position(void *builder, uint64_t address) {
    const struct scope_builder *own = builder;
    struct statement statement = inline_tree_statement(&own->tree, own->function->code, address);
    const struct loop_place *loops = own->places.loops.items;
    struct file_line loop = loops[loops[statement.loop].shown].source;
    struct file_line line = statement.source;
    return (struct source_position){
        line.line ? source_key(statement.node, (uintptr_t)line.file, line.line) : 0, loop.file,
        loop.line};
}

void scope_builder_free(struct scope_builder *builder) {
    id_map_free(&builder->plain_names);
    inline_tree_free(&builder->tree);
    loop_places_free(&builder->places);
    array_free(&builder->scopes);
    array_free(&builder->members);
    id_map_free(&builder->scope_numbers);
    id_map_free(&builder->guard_numbers);
    array_free(&builder->guards);
}
