#include "structure/scopes/loop_places.h"

#include "base/file.h"
#include "base/text.h"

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
    id_map_clear(&tree->numbers);
    add_nodes(tree);
    add_statements(tree, code);
}

void inline_tree_free(struct inline_tree *tree) {
    array_free(&tree->nodes);
    array_free(&tree->statements);
    array_free(&tree->nodes_of_calls);
    id_map_free(&tree->numbers);
}

struct placing {
    struct loop_places *places;
    const struct inline_tree *tree;
    const struct code *code;
    const char *function_file;
};

/* NULL at the end of a list. */
static const struct loop_member *member_at(const struct placing *placing, uint32_t position) {
    return position ? &placing->places->members.items[position] : NULL;
}

static struct loop_place *place_of(const struct placing *placing, uint32_t loop) {
    return &placing->places->loops.items[loop];
}

static uint32_t depth_of(const struct placing *placing, uint32_t node) {
    return placing->tree->nodes.items[node].depth;
}

static void prepend(struct loop_places *places, uint32_t *first, struct loop_member member) {
    member.next = *first;
    *first = (uint32_t)places->members.count;
    array_push(&places->members, member);
}

/* Backwards, so that each list comes out in ascending order. */
static void list_members(const struct placing *placing) {
    struct loop_places *places = placing->places;
    const struct code *code = placing->code;
    for (size_t i = placing->tree->statements.count; i-- > 0;) {
        struct loop_member member = {.statement = placing->tree->statements.items[i]};
        if (member.statement.loop)
            prepend(places, &place_of(placing, member.statement.loop)->first_statement, member);
    }
    for (uint32_t loop = (uint32_t)code->loops.count - 1; loop > 0; loop--)
        prepend(places, &place_of(placing, code->loops.items[loop].parent)->first_subloop,
                (struct loop_member){.subloop = loop});
    for (size_t i = code->instructions.count; i-- > 0;) {
        const struct instruction *exit = &code->instructions.items[i];
        if (exit->loops_left == 0)
            continue;
        struct loop_member member = {.statement =
                                         inline_tree_statement(placing->tree, code, exit->address)};
        uint32_t loop = exit->loop;
        for (unsigned left = 0; left < exit->loops_left; left++) {
            prepend(places, &place_of(placing, loop)->first_exit, member);
            loop = code->loops.items[loop].parent;
        }
    }
}

/* Notes that the loop has something at the node, and so below each node above it. */
static struct node_use *use_node(const struct placing *placing, uint32_t loop, uint32_t node) {
    struct node_use *uses = placing->places->uses.items;
    uint32_t child = 0;
    for (uint32_t at = node;; at = placing->tree->nodes.items[at].parent) {
        bool was_used = uses[at].loop == loop;
        if (!was_used)
            uses[at] = (struct node_use){.loop = loop};
        if (child) {
            uses[child].next_sibling = uses[at].first_child;
            uses[at].first_child = child;
        }
        if (was_used || at == 0)
            return &uses[node];
        child = at;
    }
}

/* Rust's `for` has no exit of its own, but that of the iterator's next(), which is inlined. */
static bool is_rust_iterator(const struct inline_node *node) {
    return node->name && node->call.file && text_ends_with(node->call.file, ".rs") &&
           (strstr(node->name, "4next") || strstr(node->name, "9next_back"));
}

static bool is_rust_library(const char *file) {
    return file && text_ends_with(file, ".rs") &&
           (strstr(file, "/library/core/") || strstr(file, "/library/alloc/") ||
            strstr(file, "/library/std/"));
}

/* Chains of iterators all end in the same few loops of the library, such as that of fold(). They
 * are the loops of whoever wrote the chain. */
static void leave_rust_library(const struct placing *placing, struct loop_place *place) {
    struct loop_place outer = *place;
    while (outer.node && is_rust_library(outer.source.file)) {
        const struct inline_node *node = &placing->tree->nodes.items[outer.node];
        outer.source = node->call;
        outer.node = node->parent;
    }
    if (!is_rust_library(outer.source.file))
        *place = outer;
}

/* The loop goes down into an inlined call as long as that is its only one, and neither an exit nor
 * a subloop would be left behind. Other instructions were moved there by the compiler. */
static uint32_t find_node(const struct placing *placing, uint32_t loop) {
    const struct loop_place *place = place_of(placing, loop);
    use_node(placing, loop, 0);
    for (const struct loop_member *member = member_at(placing, place->first_statement); member;
         member = member_at(placing, member->next))
        use_node(placing, loop, member->statement.node)->holds_statement = true;
    for (const struct loop_member *member = member_at(placing, place->first_subloop); member;
         member = member_at(placing, member->next))
        use_node(placing, loop, place_of(placing, member->subloop)->node)->holds_loop = true;
    for (const struct loop_member *exit = member_at(placing, place->first_exit); exit;
         exit = member_at(placing, exit->next)) {
        if (exit->statement.loop == loop)
            use_node(placing, loop, exit->statement.node)->holds_loop = true;
    }
    const struct node_use *uses = placing->places->uses.items;
    const struct inline_node *nodes = placing->tree->nodes.items;
    uint32_t node = 0;
    while (!uses[node].holds_loop && uses[node].first_child &&
           !uses[uses[node].first_child].next_sibling &&
           !(uses[node].holds_statement && is_rust_iterator(&nodes[uses[node].first_child])))
        node = uses[node].first_child;
    return node;
}

/* The file of the first exit at the loop's own depth that is like `file`, or of any if that is
 * NULL. */
static const char *exit_file(const struct placing *placing, const struct loop_place *place,
                             const char *file) {
    for (const struct loop_member *exit = member_at(placing, place->first_exit); exit;
         exit = member_at(placing, exit->next)) {
        const struct statement *statement = &exit->statement;
        if (depth_of(placing, statement->node) == depth_of(placing, place->node) &&
            statement->source.file && (!file || files_are_alike(file, statement->source.file)))
            return statement->source.file;
    }
    return NULL;
}

/* The file of the loop's first inlined call, or of the first that shares it with an exit. */
static const char *call_file(const struct placing *placing, const struct loop_place *place,
                             bool needs_exit) {
    const struct node_use *uses = placing->places->uses.items;
    const char *found = NULL;
    for (uint32_t child = uses[place->node].first_child; child; child = uses[child].next_sibling) {
        const char *file = placing->tree->nodes.items[child].call.file;
        if (file && file != found && (!needs_exit || exit_file(placing, place, file)))
            found = file;
    }
    return found;
}

/* Gives a line only as a last resort, along with the file. */
static struct file_line find_file(const struct placing *placing, const struct loop_place *place) {
    const char *file = NULL;
    if (place->node == 0 && exit_file(placing, place, placing->function_file))
        file = placing->function_file;
    if (!file)
        file = call_file(placing, place, true);
    if (!file)
        file = exit_file(placing, place, NULL);
    if (!file)
        file = place->node == 0 ? placing->function_file : call_file(placing, place, false);
    for (const struct loop_member *member = member_at(placing, place->first_subloop); member;
         member = member_at(placing, member->next)) {
        if (!file && place_of(placing, member->subloop)->node == place->node)
            file = place_of(placing, member->subloop)->source.file;
    }
    for (const struct loop_member *member = member_at(placing, place->first_statement); member;
         member = member_at(placing, member->next)) {
        const struct statement *statement = &member->statement;
        if (!file && statement->source.file &&
            depth_of(placing, statement->node) <= depth_of(placing, place->node))
            return statement->source;
    }
    return (struct file_line){file, 0};
}

/* To that of each statement in a list, or of the call in the loop that leads to it. */
static void lower_line_to_members(const struct placing *placing, struct loop_place *place,
                                  uint32_t first) {
    uint32_t depth = depth_of(placing, place->node);
    for (const struct loop_member *member = member_at(placing, first); member;
         member = member_at(placing, member->next)) {
        uint32_t node = member->statement.node;
        if (depth_of(placing, node) == depth)
            lower_line(&place->source, member->statement.source);
        else if (depth_of(placing, node) > depth)
            lower_line(&place->source, inline_tree_ancestor(placing->tree, node, depth + 1)->call);
    }
}

/* The least line among the exits, the calls that lead to exits, and the subloops. */
static void find_line(const struct placing *placing, struct loop_place *place) {
    lower_line_to_members(placing, place, place->first_exit);
    for (const struct loop_member *member = member_at(placing, place->first_subloop); member;
         member = member_at(placing, member->next)) {
        const struct loop_place *subloop = place_of(placing, member->subloop);
        if (subloop->node == place->node)
            lower_line(&place->source, subloop->source);
    }
}

/* A loop of the source that has several entries can look like a nest of them. */
static bool is_absorbed(const struct placing *placing, uint32_t loop) {
    const struct code_loop *loops = placing->code->loops.items;
    uint32_t parent = loops[loop].parent;
    const struct loop_place *inner = place_of(placing, loop);
    const struct loop_place *outer = place_of(placing, parent);
    return parent && loops[loop].is_irreducible && loops[parent].is_irreducible &&
           inner->node == outer->node && inner->source.line == outer->source.line &&
           (inner->source.file == outer->source.file ||
            files_are_alike(inner->source.file, outer->source.file));
}

void loop_places_find(struct loop_places *places, const struct inline_tree *tree,
                      const struct code *code, const char *function_file) {
    struct placing placing = {places, tree, code, function_file};
    places->loops.count = places->members.count = places->uses.count = 0;
    array_extend(&places->loops, MAX(code->loops.count, 1));
    if (places->loops.count == 1)
        return;
    array_extend(&places->members, 1);
    array_extend(&places->uses, tree->nodes.count);
    list_members(&placing);
    for (uint32_t loop = (uint32_t)code->loops.count - 1; loop > 0; loop--) {
        struct loop_place *place = place_of(&placing, loop);
        place->node = find_node(&placing, loop);
        place->source = find_file(&placing, place);
        find_line(&placing, place);
        leave_rust_library(&placing, place);
    }
    for (uint32_t loop = 1; loop < code->loops.count; loop++) {
        uint32_t around = place_of(&placing, code->loops.items[loop].parent)->shown;
        place_of(&placing, loop)->shown = is_absorbed(&placing, loop) ? around : loop;
    }
}

void loop_places_fill_lines(struct loop_places *places, const struct inline_tree *tree) {
    struct placing placing = {.places = places, .tree = tree};
    for (uint32_t loop = 1; loop < places->loops.count; loop++) {
        struct loop_place *place = place_of(&placing, loop);
        if (!place->source.line)
            lower_line_to_members(&placing, place, place->first_statement);
    }
}

void loop_places_free(struct loop_places *places) {
    array_free(&places->loops);
    array_free(&places->members);
    array_free(&places->uses);
}
