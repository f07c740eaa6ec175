#include "structure/dwarf/inlined_calls.h"

#include <dwarf.h>

enum {
    MOST_DEPTH = 2000, /* of entries within entries; compilers stop inlining far sooner */
    MOST_REFERENCES = 16,
};

/* An inlined subroutine on the way down to the current entry. */
struct open_inlining {
    Dwarf_Die *die;
    struct open_inlining *caller;
    const struct source_map *map; /* that it was last added to: a function has hot and cold parts */
    uint32_t number;              /* there */
};

struct entry_walk {
    struct line_table *table;
    const struct ranges *code;
    const struct wanted_functions *wanted;
    const void *last_entry;
    unsigned depth;
    bool is_damaged;
};

/* Where an entry lies. */
struct entry_place {
    bool is_in_wanted_function;
    struct open_inlining *call;
};

static const char *own_name(Dwarf_Die *die) {
    static const unsigned names[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    for (size_t i = 0; i < LENGTH(names); i++) {
        Dwarf_Attribute attribute;
        const char *name = dwarf_formstring(dwarf_attr(die, names[i], &attribute));
        if (name && *name)
            return name;
    }
    return NULL;
}

/* An entry leads to the function's definition, and that to its declaration. As in hpcstruct, the
 * last one that has a name counts, which for clang's constructors is not the linked one. */
static const char *linked_name(Dwarf_Die *die) {
    const char *name = NULL;
    Dwarf_Die entry = *die;
    for (unsigned step = 0; step < MOST_REFERENCES; step++) {
        const char *own = own_name(&entry);
        name = own ? own : name;
        Dwarf_Attribute reference;
        if ((!dwarf_attr(&entry, DW_AT_abstract_origin, &reference) &&
             !dwarf_attr(&entry, DW_AT_specification, &reference)) ||
            !dwarf_formref_die(&reference, &entry))
            break;
    }
    return name;
}

static uint64_t number_attribute(Dwarf_Die *die, unsigned name, uint64_t absent) {
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : absent;
}

static uint32_t number_in(struct entry_walk *walk, struct source_map *map,
                          struct open_inlining *open) {
    if (!open)
        return 0;
    if (open->map != map) {
        struct inlined_call call = {number_in(walk, map, open->caller), linked_name(open->die),
                                    .site.line =
                                        (uint32_t)number_attribute(open->die, DW_AT_call_line, 0)};
        call.site.file =
            line_table_path(walk->table, number_attribute(open->die, DW_AT_call_file, UINT64_MAX));
        array_push(&map->calls, call);
        open->map = map;
        open->number = (uint32_t)map->calls.count;
    }
    return open->number;
}

/* Notes the code of a subprogram, or with `call` that of an inlined subroutine, and tells whether
 * any is wanted. The linker leaves the functions that it drops in the DWARF, outside the code. */
static bool add_ranges(struct entry_walk *walk, Dwarf_Die *die, struct open_inlining *call) {
    const struct ranges *extents = &walk->wanted->extents;
    bool is_wanted = false;
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    ptrdiff_t next = 0;
    while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0) {
        if (start >= end || !ranges_find(walk->code, start))
            continue;
        for (size_t i = wanted_functions_from(walk->wanted, start);
             i < extents->count && extents->items[i].start < end; i++) {
            struct source_map *map = &walk->wanted->maps[extents->items[i].id];
            is_wanted = true;
            if (call) {
                struct range range = {start, end, number_in(walk, map, call), 0};
                array_push(&map->inlined, range);
            } else if (!map->name) {
                map->name = linked_name(die);
            }
        }
    }
    walk->is_damaged |= next < 0;
    return is_wanted;
}

static bool has_code(Dwarf_Die *die) {
    return dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
}

static void walk_children(struct entry_walk *walk, Dwarf_Die *parent, struct entry_place place);

/* Subprograms lie within others too: lambdas, OpenMP regions, Fortran's contained procedures. */
static void visit(struct entry_walk *walk, Dwarf_Die *die, struct entry_place place) {
    struct open_inlining call = {.die = die, .caller = place.call};
    switch (dwarf_tag(die)) {
    case DW_TAG_subprogram:
        if (has_code(die))
            walk_children(walk, die, (struct entry_place){add_ranges(walk, die, NULL), NULL});
        else if (!dwarf_hasattr(die, DW_AT_declaration))
            walk_children(walk, die, (struct entry_place){0});
        break;
    case DW_TAG_inlined_subroutine:
        if (place.is_in_wanted_function) {
            add_ranges(walk, die, &call);
            walk_children(walk, die, (struct entry_place){true, &call});
        }
        break;
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        walk_children(walk, die, place);
        break;
    default:
        break;
    }
}

static void walk_children(struct entry_walk *walk, Dwarf_Die *parent, struct entry_place place) {
    Dwarf_Die die;
    int status = ++walk->depth < MOST_DEPTH ? dwarf_child(parent, &die) : -1;
    while (status == 0 && !walk->is_damaged) {
        /* A damaged link to a sibling can lead back to entries that have been met. */
        walk->is_damaged = (uintptr_t)die.addr <= (uintptr_t)walk->last_entry;
        walk->last_entry = die.addr;
        visit(walk, &die, place);
        status = dwarf_siblingof(&die, &die);
    }
    walk->is_damaged |= status < 0;
    walk->depth--;
}

bool inlined_calls_read(Dwarf_Die *unit, struct line_table *table, const struct ranges *code,
                        const struct wanted_functions *wanted) {
    struct entry_walk walk = {.table = table, .code = code, .wanted = wanted};
    walk_children(&walk, unit, (struct entry_place){0});
    return !walk.is_damaged;
}
