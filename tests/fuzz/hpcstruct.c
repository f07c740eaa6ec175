/* Structure files: a skimmed one must give the chains that a whole parse gives. */
#include "fuzz.h"

#include "structure/modules.h"

enum {
    PADDING = 64 * 1024, /* enough for the file to be skimmed */
    MOST_LOOKUPS = 200,
};

static void check_equal(const struct chain *a, const struct chain *b) {
    CHECK(a->count == b->count);
    for (size_t i = 0; i < a->count; i++) {
        const struct chain_link *x = &a->items[i];
        const struct chain_link *y = &b->items[i];
        CHECK(x->kind == y->kind && x->relation == y->relation && x->line == y->line);
        CHECK(x->address == y->address);
        CHECK(strcmp(x->name, y->name) == 0 && strcmp(x->file, y->file) == 0);
    }
}

static void compare_at(struct structure_module *whole, struct structure_module *skimmed,
                       uint64_t address) {
    struct chain a = {0};
    struct chain b = {0};
    struct error error;
    if (!hpcstruct_find_code(whole, address, &a, &error) ||
        !hpcstruct_find_code(skimmed, address, &b, &error))
        die(&error);
    check_equal(&a, &b);
    hpcstruct_find_variable(whole, address, &a);
    hpcstruct_find_variable(skimmed, address, &b);
    check_equal(&a, &b);
    array_free(&a);
    array_free(&b);
}

static void compare_around(struct structure_module *whole, struct structure_module *skimmed,
                           const struct ranges *ranges) {
    for (size_t i = 0; i < MIN(ranges->count, MOST_LOOKUPS); i++) {
        compare_at(whole, skimmed, ranges->items[i].start);
        compare_at(whole, skimmed, ranges->items[i].end - 1);
        compare_at(whole, skimmed, ranges->items[i].end);
    }
}

static void compare_modules(struct structure_module *whole, struct structure_module *skimmed) {
    CHECK(strcmp(whole->path, skimmed->path) == 0);
    compare_around(whole, skimmed, &whole->variables);
    for (size_t i = 0; i < whole->procedures.count; i++) {
        compare_around(whole, skimmed, &whole->procedures.items[i].code->statements);
        compare_around(whole, skimmed, &whole->procedures.items[i].code->extents);
    }
}

static void check_call_graph(struct structure_module *module) {
    struct call_graph graph = {0};
    struct error error;
    struct module_calls calls = {0};
    if (hpcstruct_source.list_calls(&(struct module){.structure = module}, &calls, &error) &&
        call_graph_build(&graph, &calls, &error)) {
        for (size_t i = 0; i < graph.functions.count; i++) {
            const struct graph_function *callee = &graph.functions.items[i];
            for (uint32_t n = 0; n < call_graph_count_callers(callee); n++) {
                uint32_t caller = graph.calls.items[call_graph_caller(callee, n)].caller;
                CHECK(graph.functions.items[caller].rank < callee->rank);
            }
        }
    }
    call_graph_free(&graph);
    array_free(&calls.entries);
    array_free(&calls.edges);
}

static void fuzz(struct bytes input) {
    struct structure_file whole;
    struct structure_file skimmed;
    struct error error;
    struct buffer padded = {0};
    buffer_add(&padded, input.data, input.size);
    memset(buffer_claim(&padded, PADDING), ' ', PADDING);
    free(hpcstruct_first_module(input));
    hpcstruct_has_several_modules(input);
    bool is_sound = hpcstruct_load(&whole, "whole", input, &error);
    bool is_skimmed = hpcstruct_load(&skimmed, "skimmed", buffer_bytes(&padded), &error);
    CHECK(!is_sound || (is_skimmed && whole.modules.count == skimmed.modules.count));
    for (size_t i = 0; is_skimmed && i < skimmed.modules.count; i++) {
        if (is_sound)
            compare_modules(whole.modules.items[i], skimmed.modules.items[i]);
        check_call_graph(skimmed.modules.items[i]);
    }
    hpcstruct_free(&whole);
    hpcstruct_free(&skimmed);
    array_free(&padded);
}
