#include "analysis/compare/renumbering.h"

#include "analysis/compare/alignment.h"
#include "analysis/compare/lasting_names.h"
#include "analysis/compare/metric_noise.h"
#include "base/file.h"
#include "cct/made_up_names.h"

#include <math.h>

#define ONLY_IN_OLD_BUILD " [old]"

/* A function with a numbered name. Those of one stem and file are a family. Its clones are one. */
struct member {
    uint64_t family;
    uint32_t name, file, line;
    enum side side;
    struct aligned_item item; /* its position is its ordinal */
};

struct members {
    struct member *items; /* the first is none */
    size_t count, capacity;
};

static uint64_t key_of(struct renumbering *renumbering, const struct place *function,
                       struct buffer *name) {
    name->count = 0;
    buffer_add_lasting_name(name, function->name);
    return id_map_key(names_add(&renumbering->names, buffer_text(name)),
                      names_add(&renumbering->names, path_base(function->file)));
}

/* Two runs are of one build if the functions that both have are where they were. */
static bool are_of_one_build(const struct run *const runs[SIDES]) {
    struct names names = {0};
    struct id_map in_a = {0};
    struct id_map entries = {0};
    size_t stayed = 0;
    size_t moved = 0;
    for (enum side side = 0; side < SIDES; side++) {
        for (uint32_t id = 1; id < run_function_count(runs[side]); id++) {
            struct place function = run_function_place(runs[side], id);
            const struct scope *scope = run_function_scope(runs[side], id);
            if (scope->kind != SCOPE_FUNCTION || !scope->address)
                continue;
            uint32_t name = names_add(&names, function.name);
            uint64_t entry = id_map_key(name, hash_pair(function.line, scope->address));
            if (side == SIDE_A)
                *id_map_place(&in_a, name) = *id_map_place(&entries, entry) = true;
            else if (id_map_get(&entries, entry))
                stayed += !path_is_shared_library(function.module);
            else
                moved += id_map_get(&in_a, name);
        }
    }
    id_map_free(&in_a);
    id_map_free(&entries);
    names_free(&names);
    return stayed && !moved;
}

/* Costs are shares, since the runs' machines may differ in speed. A formula has none to add up. */
static void weigh_members(struct members *members, const uint32_t *member_of, const struct run *run,
                          uint32_t metric) {
    while (metric > 0 && run->totals.items[metric] == 0)
        metric--;
    double *own = run_list_costs(run, metric, 1);
    for (uint32_t context = 0; context < cct_size(&run->dataset.tree); context++)
        own[context] = fabs(own[context]);
    double *costs = cct_inclusive(&run->dataset.tree, own);
    free(own);
    double period = metric_noise_of(run, metric).period;
    for (uint32_t context = 1; context < cct_size(&run->dataset.tree); context++) {
        struct aligned_item *item = &members->items[member_of[run_function(run, context)]].item;
        if (costs[context] > 0) {
            item->cost += costs[context] / costs[CCT_ROOT];
            item->samples += period > 0 ? costs[context] / period : INFINITY;
        }
    }
    free(costs);
}

static void add_members(struct renumbering *renumbering, struct members *members,
                        const struct run *run, uint32_t metric, enum side side) {
    uint32_t *member_of = allocate(run_function_count(run), sizeof *member_of);
    struct id_map known = {0};
    struct buffer name = {0};
    struct buffer stem = {0};
    for (uint32_t id = 1; id < run_function_count(run); id++) {
        struct place function = run_function_place(run, id);
        if (run_function_scope(run, id)->kind != SCOPE_FUNCTION ||
            procedure_name_is_made_up(function.name))
            continue;
        uint64_t key = key_of(renumbering, &function, &name);
        struct member member = {.name = (uint32_t)(key >> 32),
                                .file = (uint32_t)key,
                                .line = function.line,
                                .side = side};
        stem.count = 0;
        if (!buffer_add_name_stem(&stem, buffer_text(&name), &member.item.position))
            continue;
        member.family = id_map_key(names_add(&renumbering->names, buffer_text(&stem)), member.file);
        uint32_t *place = id_map_place(&known, key);
        if (*place == 0) {
            *place = (uint32_t)members->count;
            array_push(members, member);
        }
        member_of[id] = *place;
    }
    if (members->count > 1)
        weigh_members(members, member_of, run, metric);
    array_free(&stem);
    array_free(&name);
    id_map_free(&known);
    free(member_of);
}

static int compare_families(const void *left, const void *right) {
    const struct member *a = left;
    const struct member *b = right;
    int order = COMPARE(a->family, b->family);
    if (!order)
        order = COMPARE(a->side, b->side);
    return order ? order : COMPARE(a->line, b->line);
}

static int compare_positions(const void *left, const void *right) {
    const struct aligned_item *a = left;
    const struct aligned_item *b = right;
    return COMPARE(a->position, b->position);
}

/* The instances of a template for several lambdas all have the template's line. */
static bool have_lines_of_their_own(const struct member *family, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!family[i].line ||
            (i && family[i].side == family[i - 1].side && family[i].line == family[i - 1].line))
            return false;
    }
    return true;
}

/* Indexes `partners` by the place in the family, from 1. */
static void pair_family(const struct member *family, size_t count, uint32_t *partners) {
    if (count == SIDES && family[0].side != family[1].side) {
        partners[1] = 2;
        return;
    }
    bool has_lines = have_lines_of_their_own(family, count);
    struct aligned_items sides[SIDES] = {0};
    for (size_t i = 0; i < count; i++) {
        struct aligned_item item = family[i].item;
        item.id = (uint32_t)i + 1;
        item.position = has_lines ? family[i].line : item.position;
        if (item.cost > 0)
            array_push(&sides[family[i].side], item);
    }
    for (enum side side = 0; side < SIDES; side++)
        array_sort(&sides[side], compare_positions);
    align_items(&sides[SIDE_A], &sides[SIDE_B], partners);
    for (enum side side = 0; side < SIDES; side++)
        array_free(&sides[side]);
}

/* A member without a partner keeps its name, unless that has gone to another. */
static void rename_family(struct renumbering *renumbering, const struct member *family,
                          size_t count) {
    uint32_t *partners = allocate(count + 1, sizeof *partners);
    struct id_map taken = {0};
    pair_family(family, count, partners);
    for (size_t i = 0; i < count && family[i].side == SIDE_A; i++) {
        if (partners[i + 1])
            *id_map_place(&taken, family[partners[i + 1] - 1].name) = true;
    }
    for (size_t i = 0; i < count && family[i].side == SIDE_A; i++) {
        uint32_t name = partners[i + 1] ? family[partners[i + 1] - 1].name : family[i].name;
        if (!partners[i + 1] && id_map_get(&taken, name)) {
            char *apart =
                format_string("%s" ONLY_IN_OLD_BUILD, names_get(&renumbering->names, name));
            name = names_add(&renumbering->names, apart);
            free(apart);
        }
        if (name != family[i].name)
            *id_map_place(&renumbering->new_names, id_map_key(family[i].name, family[i].file)) =
                name;
    }
    id_map_free(&taken);
    free(partners);
}

void renumbering_find(struct renumbering *renumbering, const struct run *const runs[SIDES],
                      const uint32_t metrics[SIDES]) {
    if (are_of_one_build(runs))
        return;
    struct members members = {0};
    array_extend(&members, 1);
    for (enum side side = 0; side < SIDES; side++)
        add_members(renumbering, &members, runs[side], metrics[side], side);
    qsort(members.items + 1, members.count - 1, sizeof *members.items, compare_families);
    for (size_t first = 1, end = 1; first < members.count; first = end) {
        while (end < members.count && members.items[end].family == members.items[first].family)
            end++;
        rename_family(renumbering, members.items + first, end - first);
    }
    array_free(&members);
}

void renumbering_apply(struct renumbering *renumbering, struct run *run) {
    struct buffer name = {0};
    for (uint32_t id = 1; renumbering->new_names.entries.count && id < run_function_count(run);
         id++) {
        struct place function = run_function_place(run, id);
        uint32_t renamed =
            id_map_get(&renumbering->new_names, key_of(renumbering, &function, &name));
        if (renamed)
            run->frames.list.items[id].name = names_get(&renumbering->names, renamed);
    }
    array_free(&name);
}

void renumbering_free(struct renumbering *renumbering) {
    names_free(&renumbering->names);
    id_map_free(&renumbering->new_names);
}
