#include "structure/scopes/inline_tree.h"

#include "base/file.h"

bool files_are_alike(const char *left, const char *right) {
    return left && right && (left == right || strcmp(path_base(left), path_base(right)) == 0);
}

/* The paths of one map are equal only if they are the same string. */
static uint64_t hash_node(const struct inline_node *node) {
    uint64_t place[] = {node->parent, node->call.line, (uintptr_t)node->call.file};
    uint64_t seed = hash_bytes((struct bytes){(const uint8_t *)place, sizeof place}, 0);
    return hash_bytes(bytes_of_string(node->name ? node->name : ""), seed);
}

static void add_nodes(struct inline_tree *tree) {
    array_push(&tree->nodes, (struct inline_node){0});
    array_push(&tree->nodes_of_calls, 0);
    for (size_t i = 0; i < tree->map->calls.count; i++) {
        const struct inlined_call *call = &tree->map->calls.items[i];
        uint32_t parent = tree->nodes_of_calls.items[call->caller];
        struct inline_node node = {parent, tree->nodes.items[parent].depth + 1, call->name,
                                   call->site};
        bool is_new;
        array_push(&tree->nodes_of_calls, id_map_number(&tree->numbers, hash_node(&node), &is_new));
        if (is_new)
            array_push(&tree->nodes, node);
    }
}

static struct statement make_statement(const struct inline_tree *tree, uint64_t address,
                                       const struct range *call, const struct range *line) {
    struct statement statement = {.address = address};
    if (call)
        statement.node = tree->nodes_of_calls.items[call->id];
    if (line)
        statement.source = tree->map->rows.items[line->id];
    return statement;
}

struct statement inline_tree_statement(const struct inline_tree *tree, const struct code *code,
                                       uint64_t address) {
    struct statement statement =
        make_statement(tree, address, ranges_find(&tree->map->inlined, address),
                       ranges_find(&tree->map->lines, address));
    const struct instruction *instruction = code_instruction_at(code, address);
    statement.loop = instruction ? instruction->loop : 0;
    return statement;
}

/* As ranges_find(), for addresses that rise. */
static const struct range *advance_to(const struct ranges *ranges, size_t *position,
                                      uint64_t address) {
    while (*position < ranges->count && ranges->items[*position].end <= address)
        ++*position;
    bool is_covered = *position < ranges->count && ranges->items[*position].start <= address;
    return is_covered ? &ranges->items[*position] : NULL;
}

static bool continues(const struct statement *last, const struct statement *next) {
    return last->node == next->node && last->loop == next->loop &&
           last->source.file == next->source.file && last->source.line == next->source.line;
}

static void add_statements(struct inline_tree *tree, const struct code *code) {
    const struct source_map *map = tree->map;
    size_t call = 0;
    size_t line = 0;
    uint64_t decoded_end = 0;
    for (size_t i = 0; i < code->instructions.count; i++) {
        const struct instruction *instruction = &code->instructions.items[i];
        uint64_t address = instruction->address;
        struct statement statement =
            make_statement(tree, address, advance_to(&map->inlined, &call, address),
                           advance_to(&map->lines, &line, address));
        statement.loop = instruction->loop;
        if (i == 0 || !continues(&array_last(&tree->statements), &statement))
            array_push(&tree->statements, statement);
        decoded_end = address + instruction->length;
    }
    for (; line < map->lines.count; line++) {
        if (map->lines.items[line].start >= decoded_end)
            array_push(&tree->statements,
                       inline_tree_statement(tree, code, map->lines.items[line].start));
    }
}

void inline_tree_build(struct inline_tree *tree, struct source_map *map, const struct code *code) {
    ranges_settle(&map->lines);
    ranges_flatten(&map->inlined);
    tree->map = map;
    tree->nodes.count = tree->statements.count = tree->nodes_of_calls.count = 0;
    id_map_free(&tree->numbers);
    add_nodes(tree);
    add_statements(tree, code);
}

void inline_tree_free(struct inline_tree *tree) {
    array_free(&tree->nodes);
    array_free(&tree->statements);
    array_free(&tree->nodes_of_calls);
    id_map_free(&tree->numbers);
}
