/* Loading structure files, and looking addresses up in them. */
#include "structure/hpcstruct/hpcstruct_parts.h"

enum {
    /* A smaller file is parsed whole, and so checked whole, in about a millisecond. */
    LEAST_SKIMMED_SIZE = 64 * 1024,
};

bool hpcstruct_has_several_modules(struct bytes contents) {
    const uint8_t *first = memmem(contents.data, contents.size, "<LM", 3);
    return first &&
           memmem(first + 1, (size_t)(contents.data + contents.size - first - 1), "<LM", 3);
}

/* Procedures whose claims overlap share a region, so every overlap lies within one. */
static void make_regions(struct structure_module *module) {
    for (uint32_t id = 0; id < module->procedures.count; id++) {
        const struct structure_procedure *parsed = &module->procedures.items[id];
        size_t first = module->claims.count;
        if (!parsed->code)
            continue;
        hpcstruct_claim(&module->claims, first, &parsed->code->statements, id);
        hpcstruct_claim(&module->claims, first, &parsed->code->extents, id);
    }
    ranges_sort(&module->claims);
    struct ranges *stretches = &module->region_ranges;
    for (size_t i = 0; i < module->claims.count; i++) {
        struct range claim = module->claims.items[i];
        if (stretches->count == 0 || claim.start >= array_last(stretches).end) {
            claim.id = (uint32_t)module->regions.count;
            array_push(stretches, claim);
            array_push(&module->regions, (struct structure_region){.first_claim = (uint32_t)i});
        }
        array_last(stretches).end = MAX(array_last(stretches).end, claim.end);
        array_last(&module->regions).claim_count++;
    }
    ranges_settle(&module->variables);
}

static void free_code(struct code_ranges *code) {
    if (!code)
        return;
    array_free(&code->statements);
    array_free(&code->extents);
    free(code);
}

static void free_modules(struct structure_file *file) {
    for (size_t i = 0; i < file->modules.count; i++) {
        struct structure_module *module = file->modules.items[i];
        for (size_t j = 0; j < module->procedures.count; j++)
            free_code(module->procedures.items[j].code);
        for (size_t j = 0; j < module->regions.count; j++)
            free_code(module->regions.items[j].code);
        names_free(&module->names);
        array_free(&module->nodes);
        array_free(&module->calls);
        array_free(&module->procedures);
        array_free(&module->variables);
        array_free(&module->claims);
        array_free(&module->region_ranges);
        array_free(&module->regions);
        free(module);
    }
    array_free(&file->modules);
}

bool hpcstruct_load(struct structure_file *file, const char *path, struct bytes contents,
                    struct error *error) {
    *file = (struct structure_file){PTHREAD_MUTEX_INITIALIZER, copy_string(path), .text = contents};
    struct skim skim = {0};
    bool done = file->text.size >= LEAST_SKIMMED_SIZE && hpcstruct_skim(&skim, file->text) &&
                hpcstruct_parse_file(file, &skim, error);
    hpcstruct_skim_free(&skim);
    if (!done) { /* which also finds the true line of a fault in the outline */
        free_modules(file);
        done = hpcstruct_parse_file(file, NULL, error);
    }
    for (size_t i = 0; done && i < file->modules.count; i++)
        make_regions(file->modules.items[i]);
    return done;
}

void hpcstruct_free(struct structure_file *file) {
    free_modules(file);
    if (file->is_discarded)
        file_slice_close(&file->source);
    array_free(&file->procedure_text);
    free(file->path);
    xml_input_free(&file->input);
    *file = (struct structure_file){0};
}

void hpcstruct_discard_text(struct structure_file *file) {
    struct error ignored;
    if (!file_slice_open(&file->source, file->path, 0, file->text.size, &ignored))
        return;
    file->is_discarded = true;
    discard_pages(file->text.data, file->text.size);
}

static void take_within(struct ranges *taken, const struct ranges *ranges,
                        const struct range *stretch) {
    for (size_t i = 0; i < ranges->count; i++) {
        struct range range = ranges->items[i];
        range.precedence = (uint32_t)taken->count;
        if (range.start >= stretch->start && range.end <= stretch->end)
            array_push(taken, range);
    }
}

static int compare_ids(const void *left, const void *right) {
    return COMPARE(((const struct range *)left)->id, ((const struct range *)right)->id);
}

/* Ranges count in file order, as in hpcprof: one that overlaps an earlier one is dropped whole. */
static bool settle_region(struct structure_module *module, const struct range *stretch,
                          struct error *error) {
    struct structure_region *region = &module->regions.items[stretch->id];
    struct range *claims = module->claims.items + region->first_claim;
    struct code_ranges *code = region->code = allocate(1, sizeof *code);
    qsort(claims, region->claim_count, sizeof *claims, compare_ids);
    for (size_t i = 0; i < region->claim_count; i++) {
        if (i > 0 && claims[i].id == claims[i - 1].id)
            continue;
        if (!hpcstruct_parse_procedure(module, claims[i].id, error))
            return false;
        const struct code_ranges *parsed = module->procedures.items[claims[i].id].code;
        take_within(&code->statements, &parsed->statements, stretch);
        take_within(&code->extents, &parsed->extents, stretch);
    }
    ranges_settle(&code->statements);
    ranges_settle(&code->extents);
    return true;
}

static void make_chain(const struct structure_module *module, const struct range *range,
                       struct chain *chain) {
    chain->count = 0;
    for (uint32_t id = range ? range->id : 0; id; id = module->nodes.items[id].parent) {
        const struct structure_node *node = &module->nodes.items[id];
        array_push(chain, (struct chain_link){node->kind, node->relation,
                                              names_get(&module->names, node->name),
                                              names_get(&module->names, node->file), node->line,
                                              node->address, id});
    }
    chain_reverse(chain);
}

/* *range is NULL if nothing covers the address; else *set holds it. */
static bool find_range(struct structure_module *module, uint64_t address, const struct ranges **set,
                       const struct range **range, struct error *error) {
    const struct range *stretch = ranges_find(&module->region_ranges, address);
    *range = NULL;
    if (!stretch)
        return true;
    const struct structure_region *region = &module->regions.items[stretch->id];
    if (!region->code && !settle_region(module, stretch, error))
        return false;
    *set = &region->code->statements;
    if (!(*range = ranges_find(*set, address)))
        *range = ranges_find(*set = &region->code->extents, address);
    return true;
}

bool hpcstruct_find_place(struct structure_module *module, uint64_t address,
                          struct structure_place *place, struct error *error) {
    const struct ranges *set;
    *place = (struct structure_place){0};
    if (!find_range(module, address, &set, &place->ranges, error))
        return false;
    if (!place->ranges)
        return true;
    place->range_count = (size_t)(set->items + set->count - place->ranges);
    place->statement = place->procedure = &module->nodes.items[place->ranges->id];
    while (place->procedure->parent)
        place->procedure = &module->nodes.items[place->procedure->parent];
    return true;
}

bool hpcstruct_find_code(struct structure_module *module, uint64_t address, struct chain *chain,
                         struct error *error) {
    const struct ranges *set;
    const struct range *range;
    if (!find_range(module, address, &set, &range, error))
        return false;
    make_chain(module, range, chain);
    return true;
}

void hpcstruct_find_variable(const struct structure_module *module, uint64_t address,
                             struct chain *chain) {
    make_chain(module, ranges_find(&module->variables, address), chain);
}

bool hpcstruct_parse_all(struct structure_module *module, struct error *error) {
    for (uint32_t id = 0; id < module->procedures.count; id++) {
        if (!hpcstruct_parse_procedure(module, id, error))
            return false;
    }
    return true;
}
