#include "structure/debug_info.h"

#include "base/file.h"
#include "base/id_map.h"
#include "base/text.h"
#include "cct/made_up_names.h"
#include "structure/symbols.h"

#include <dwarf.h>

/* A function, or one place where a function is inlined. Instance 0 is none. */
struct instance {
    Dwarf_Die die;
    uint32_t caller; /* the instance that it is inlined in */
    struct chain_link function, call;
};

struct unit {
    Dwarf_Die die; /* has the lines; with split DWARF it is only a skeleton */
    bool is_read;
    uint64_t dropped_end;    /* how far the functions that the linker dropped reach */
    struct ranges innermost; /* id: the instance */
};

struct debug_info {
    const struct ranges *code;
    bool opens_split_units, is_damaged;
    ARRAY(struct unit) units;
    struct ranges unit_ranges;
    ARRAY(struct instance) instances;
    uint32_t described; /* how many of them have their links */
    struct names names;
    struct id_map made_names; /* from the address of a string of libdw to the name made of it */
};

/* The linker leaves the functions that it drops in the DWARF, at or near address 0. */
static void add_ranges(struct debug_info *info, struct unit *unit, Dwarf_Die *die, uint32_t id,
                       struct ranges *ranges) {
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    ptrdiff_t next = 0;
    while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0) {
        if (start < end && ranges_find(info->code, start))
            array_push(ranges, (struct range){start, end, id, (uint32_t)ranges->count});
        else if (start == 0)
            unit->dropped_end = MAX(unit->dropped_end, end);
    }
    info->is_damaged |= next < 0;
}

/* Not from .debug_aranges, which clang does not write. */
struct debug_info *debug_info_create(Dwarf *dwarf, const struct ranges *code,
                                     bool opens_split_units) {
    struct debug_info *info = allocate(1, sizeof *info);
    *info = (struct debug_info){.code = code, .opens_split_units = opens_split_units};
    array_extend(&info->instances, 1);
    Dwarf_CU *handle = NULL;
    struct unit unit = {0};
    uint8_t type;
    int status;
    while ((status = dwarf_get_units(dwarf, handle, &handle, NULL, &type, &unit.die, NULL)) == 0) {
        if (!unit.die.cu || (type != DW_UT_compile && type != DW_UT_skeleton))
            continue;
        unit.dropped_end = 0;
        add_ranges(info, &unit, &unit.die, (uint32_t)info->units.count, &info->unit_ranges);
        array_push(&info->units, unit);
    }
    info->is_damaged |= status < 0;
    ranges_flatten(&info->unit_ranges);
    return info;
}

static bool may_hold_code(int tag) {
    switch (tag) {
    case DW_TAG_subprogram:
    case DW_TAG_inlined_subroutine:
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        return true;
    default:
        return false;
    }
}

/* Returns the instance that the entry's children lie in. */
static uint32_t visit(struct debug_info *info, struct unit *unit, Dwarf_Die *die, int tag,
                      uint32_t around) {
    bool is_inlined = tag == DW_TAG_inlined_subroutine && around;
    if (tag != DW_TAG_subprogram && !is_inlined)
        return around;
    uint32_t id = (uint32_t)info->instances.count;
    size_t known_ranges = unit->innermost.count;
    add_ranges(info, unit, die, id, &unit->innermost);
    if (!is_inlined && unit->innermost.count == known_ranges)
        return 0;
    array_push(&info->instances, (struct instance){*die, .caller = is_inlined ? around : 0});
    if (!is_inlined && dwarf_entrypc(die, &array_last(&info->instances).function.address) != 0)
        array_last(&info->instances).function.address = unit->innermost.items[known_ranges].start;
    return id;
}

static Dwarf_Die top_entry(const struct debug_info *info, const struct unit *unit) {
    Dwarf_Die split = {0};
    if (info->opens_split_units)
        dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    return split.cu ? split : unit->die;
}

static void read_unit(struct debug_info *info, struct unit *unit) {
    struct step {
        Dwarf_Die die;
        uint32_t around;
    } step = {top_entry(info, unit), 0};
    ARRAY(struct step) waiting = {0};
    int status = dwarf_child(&step.die, &step.die);
    if (status == 0)
        array_push(&waiting, step);
    for (const void *previous = NULL; waiting.count && status >= 0; previous = step.die.addr) {
        step = waiting.items[--waiting.count];
        struct step next = {.around = step.around};
        /* A damaged link to a sibling can lead back to entries that have been met. */
        bool is_ahead = (uintptr_t)step.die.addr > (uintptr_t)previous;
        status = is_ahead ? dwarf_siblingof(&step.die, &next.die) : -1;
        if (status == 0)
            array_push(&waiting, next);
        int tag = dwarf_tag(&step.die);
        if (status < 0 || !may_hold_code(tag))
            continue;
        next.around = visit(info, unit, &step.die, tag, step.around);
        status = dwarf_child(&step.die, &next.die);
        if (status == 0)
            array_push(&waiting, next);
    }
    array_free(&waiting);
    if (status < 0) {
        info->is_damaged = true;
        unit->innermost.count = 0;
    }
    ranges_flatten(&unit->innermost);
    unit->is_read = true;
}

static struct unit *unit_at(const struct debug_info *info, uint64_t address) {
    const struct range *range = ranges_find(&info->unit_ranges, address);
    return range ? &info->units.items[range->id] : NULL;
}

static const char *keep(struct debug_info *info, uint32_t *known, char *made) {
    *known = names_add(&info->names, made);
    free(made);
    return names_get(&info->names, *known);
}

static const char *full_path(struct debug_info *info, Dwarf_Files *files, size_t index) {
    const char *path = dwarf_filesrc(files, index, NULL, NULL);
    const char *const *directories;
    size_t count;
    if (!path || path[0] == '/' || dwarf_getsrcdirs(files, &directories, &count) != 0 ||
        count == 0 || !directories[0])
        return path;
    size_t length = strlen(directories[0]);
    if (length == 0 || (text_starts_with(path, directories[0]) && path[length] == '/'))
        return path;
    uint32_t *known = id_map_place(&info->made_names, (uintptr_t)path);
    return *known ? names_get(&info->names, *known)
                  : keep(info, known, path_join(directories[0], path));
}

/* The index counts in the unit that holds the attribute, which after LTO or dwz is another. */
static const char *file_attribute(struct debug_info *info, Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Die unit;
    Dwarf_Half version;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
        (index == 0 && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return full_path(info, files, index);
}

static uint32_t line_attribute(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word line;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &line) == 0 ? (uint32_t)line
                                                                                    : 0;
}

static const char *function_name(struct debug_info *info, Dwarf_Die *die) {
    static const unsigned names[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    for (size_t i = 0; i < LENGTH(names); i++) {
        Dwarf_Attribute attribute;
        const char *name = dwarf_formstring(dwarf_attr_integrate(die, names[i], &attribute));
        if (!name || !*name)
            continue;
        uint32_t *known = id_map_place(&info->made_names, (uintptr_t)name);
        return *known ? names_get(&info->names, *known) : keep(info, known, symbol_demangle(name));
    }
    return UNKNOWN_PROCEDURE;
}

static void describe(struct debug_info *info, struct instance *instance) {
    instance->function.id = 2 * ++info->described;
    Dwarf_Die *die = &instance->die;
    instance->function.kind = SCOPE_FUNCTION;
    instance->function.relation = instance->caller ? RELATION_INLINED : RELATION_CALLED;
    instance->function.name = function_name(info, die);
    instance->function.file = file_attribute(info, die, DW_AT_decl_file);
    instance->function.line = line_attribute(die, DW_AT_decl_line);
    if (instance->caller)
        instance->call = (struct chain_link){
            SCOPE_LINE, RELATION_ENCLOSED, .file = file_attribute(info, die, DW_AT_call_file),
            .line = line_attribute(die, DW_AT_call_line), .id = instance->function.id - 1};
}

void debug_info_find_functions(struct debug_info *info, uint64_t address, struct chain *chain) {
    struct unit *unit = unit_at(info, address);
    if (!unit)
        return;
    if (!unit->is_read)
        read_unit(info, unit);
    const struct range *range = ranges_find(&unit->innermost, address);
    for (uint32_t id = range ? range->id : 0; id; id = info->instances.items[id].caller) {
        struct instance *instance = &info->instances.items[id];
        if (!instance->function.id)
            describe(info, instance);
        array_push(chain, instance->function);
        if (instance->caller)
            array_push(chain, instance->call);
    }
    chain_reverse(chain);
}

void debug_info_find_line(struct debug_info *info, uint64_t address, struct chain *chain) {
    struct unit *unit = unit_at(info, address);
    /* libdw sorts the rows of dropped functions in among the real ones. */
    if (!unit || address <= unit->dropped_end)
        return;
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    Dwarf_Files *files;
    size_t index;
    int line;
    if (row && dwarf_line_file(row, &files, &index) == 0 && dwarf_lineno(row, &line) == 0)
        array_push(chain, (struct chain_link){SCOPE_LINE, RELATION_ENCLOSED,
                                              .file = full_path(info, files, index),
                                              .line = (uint32_t)line});
}

bool debug_info_is_damaged(const struct debug_info *info) {
    return info->is_damaged;
}

void debug_info_free(struct debug_info *info) {
    for (size_t i = 0; i < info->units.count; i++)
        array_free(&info->units.items[i].innermost);
    array_free(&info->units);
    array_free(&info->unit_ranges);
    array_free(&info->instances);
    names_free(&info->names);
    id_map_free(&info->made_names);
    free(info);
}
