#include "structure/dwarf/debug_info.h"

#include "base/id_map.h"
#include "structure/dwarf/fields.h"
#include "structure/dwarf/line_table.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <sys/mman.h>
#include <unistd.h>

/* Walks the entries of a compilation unit for the calls that were inlined into some functions. */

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
    const struct packaged_unit *packaged; /* the unit, if it is from a package */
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

/* libdw 0.188 would look for an entry of a .debug_sup file in the file that refers to it. */
static bool follow_reference(Dwarf_Attribute *reference, Dwarf_Die *entry) {
    if (reference->form != DW_FORM_ref_sup4 && reference->form != DW_FORM_ref_sup8)
        return dwarf_formref_die(reference, entry);
    Dwarf *own = dwarf_cu_getdwarf(reference->cu);
    Dwarf *shared = dwarf_getalt(own);
    size_t size = reference->form == DW_FORM_ref_sup4 ? 4 : 8;
    struct cursor field = cursor_over((struct bytes){reference->valp, size});
    bool is_big_endian = elf_getident(dwarf_getelf(own), NULL)[EI_DATA] == ELFDATA2MSB;
    return shared && dwarf_offdie(shared, cursor_integer(&field, size, is_big_endian), entry);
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
            !follow_reference(&reference, &entry))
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
    while ((next = walk->packaged
                       ? packaged_unit_ranges(walk->packaged, die, next, &base, &start, &end)
                       : dwarf_ranges(die, next, &base, &start, &end)) > 0) {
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

/* Adds the calls and the functions' own names to the maps, whose strings then belong to the unit's
 * Dwarf. False if the unit is damaged. */
static bool inlined_calls_read(Dwarf_Die *unit, struct entry_walk walk) {
    walk_children(&walk, unit, (struct entry_place){0});
    return !walk.is_damaged;
}

enum {
    LEAST_ADVISED_SIZE = 32 << 20
};

struct unit_search {
    struct debug_info *info;
    const struct wanted_functions *wanted;
    bool *is_found; /* by position among the wanted functions */
    size_t left;
    struct id_map listed; /* the offsets of the units in .debug_aranges */
};

/* Of several units with one inline function the first counts, since the linker kept its copy. */
static void claim_range(struct unit_search *search, uint64_t offset, uint64_t start, uint64_t end) {
    struct debug_info *info = search->info;
    const struct ranges *extents = &search->wanted->extents;
    if (!ranges_find(info->code, start))
        return;
    for (size_t i = wanted_functions_from(search->wanted, start);
         i < extents->count && extents->items[i].start < end; i++) {
        if (search->is_found[i])
            continue;
        if (info->units.count == 0 || array_last(&info->units).offset != offset)
            array_push(&info->units,
                       (struct debug_unit){.offset = offset, .wanted.maps = search->wanted->maps});
        array_push(&array_last(&info->units).wanted.extents, extents->items[i]);
        search->is_found[i] = true;
        search->left--;
    }
}

/* libdw would visit every unit to read this index of them. */
static void search_address_ranges(struct unit_search *search) {
    bool is_big_endian = search->info->line_sections.is_big_endian;
    struct cursor section = cursor_over(dwarf_file_section(&search->info->own, "aranges"));
    while (search->left && cursor_left(&section)) {
        const uint8_t *set_start = section.at;
        uint8_t offset_size;
        struct cursor set = take_contribution(&section, is_big_endian, &offset_size);
        cursor_take(&set, 2, 1); /* the version */
        uint64_t offset = cursor_integer(&set, offset_size, is_big_endian);
        size_t address_size = cursor_u8(&set);
        if (cursor_u8(&set) != 0 || address_size == 0) /* segments */
            continue;
        size_t pair_size = 2 * address_size;
        cursor_take(&set, (pair_size - (size_t)(set.at - set_start) % pair_size) % pair_size, 1);
        *id_map_place(&search->listed, offset) = 1;
        while (cursor_left(&set) >= pair_size) {
            uint64_t start = cursor_integer(&set, address_size, is_big_endian);
            claim_range(search, offset, start,
                        start + cursor_integer(&set, address_size, is_big_endian));
        }
    }
}

/* The unit's first entry, and the offset of the next unit. As dwarf_next_unit(): 1 at the end. */
static int find_top_entry(Dwarf *dwarf, uint64_t offset, Dwarf_Off *next, Dwarf_Off *entry) {
    size_t header_size = 0;
    int status =
        dwarf_next_unit(dwarf, offset, next, &header_size, NULL, NULL, NULL, NULL, NULL, NULL);
    *entry = offset + header_size;
    return status;
}

/* clang writes no .debug_aranges. */
static void search_unlisted_units(struct unit_search *search, Dwarf *dwarf) {
    int status = 0;
    Dwarf_Off next;
    Dwarf_Off entry;
    for (Dwarf_Off offset = 0;
         search->left && (status = find_top_entry(dwarf, offset, &next, &entry)) == 0;
         offset = next) {
        Dwarf_Die die;
        if (id_map_get(&search->listed, offset) || !dwarf_offdie(dwarf, entry, &die))
            continue;
        Dwarf_Addr base;
        Dwarf_Addr start;
        Dwarf_Addr end;
        ptrdiff_t position = 0;
        while ((position = dwarf_ranges(&die, position, &base, &start, &end)) > 0)
            claim_range(search, offset, start, end);
        search->info->is_damaged |= position < 0;
    }
    search->info->is_damaged |= status < 0;
}

/* libdw reads the header of every unit before one that is wanted. With the kernel's reading ahead,
 * that would fetch all of a file that is not in the cache. */
static void advise(struct bytes bytes, int advice) {
    uintptr_t excess = (uintptr_t)bytes.data % (uintptr_t)sysconf(_SC_PAGESIZE);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): madvise() takes no pointer to const
    madvise((void *)((uintptr_t)bytes.data - excess), bytes.size + excess, advice);
}

static Dwarf *dwarf_of_worker(struct debug_info *info, unsigned worker) {
    Dwarf *dwarf = dwarf_file_of_worker(&info->own, worker);
    if (dwarf && info->shared.file)
        dwarf_setalt(dwarf, dwarf_file_of_worker(&info->shared, worker));
    return dwarf;
}

bool debug_info_find_units(struct debug_info *info, const struct wanted_functions *wanted,
                           unsigned worker, struct error *error) {
    if (!dwarf_file_open(&info->own, worker, error) ||
        (info->shared.file && !dwarf_file_open(&info->shared, worker, error)))
        return false;
    info->line_sections = (struct line_sections){
        dwarf_file_section(&info->own, "line"), dwarf_file_section(&info->own, "line_str"),
        dwarf_file_section(&info->own, "str"),
        .is_big_endian = elf_file_is_big_endian(info->own.file)};
    info->addresses = dwarf_file_section(&info->own, "addr");
    info->ranges = dwarf_file_section(&info->own, "ranges");
    info->entries = dwarf_file_section(&info->own, "info");
    if (info->entries.size >= LEAST_ADVISED_SIZE)
        advise(info->entries, MADV_RANDOM);
    struct unit_search search = {info, wanted, allocate(wanted->extents.count, sizeof(bool)),
                                 .left = wanted->extents.count};
    search_address_ranges(&search);
    search_unlisted_units(&search, dwarf_of_worker(info, worker));
    free(search.is_found);
    id_map_free(&search.listed);
    return true;
}

/* With split DWARF the unit in the binary is a skeleton, which has only the lines. */
static bool read_calls(const struct debug_info *info, struct debug_unit *unit, Dwarf_Die *die,
                       struct line_table *table) {
    struct entry_walk walk = {.table = table, .code = info->code, .wanted = &unit->wanted};
    uint8_t type = DW_UT_compile;
    dwarf_cu_info(die->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL);
    if (type != DW_UT_skeleton)
        return inlined_calls_read(die, walk);
    if (!info->opens_split_units)
        return true;
    struct packaged_unit packaged;
    if (info->package.file.elf &&
        packaged_unit_open(&packaged, &info->package, die, info->addresses, info->ranges)) {
        walk.packaged = &packaged;
        bool is_sound = inlined_calls_read(&packaged.top, walk);
        packaged_unit_close(&packaged);
        return is_sound;
    }
    Dwarf_Die split = {0};
    dwarf_cu_info(die->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    unit->lacks_split_part = !split.cu;
    return !split.cu || inlined_calls_read(&split, walk);
}

static bool read_unit(const struct debug_info *info, struct debug_unit *unit, Dwarf_Die *die,
                      struct source_files *files) {
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    struct line_table table = {0};
    bool is_sound = true;
    if (dwarf_formudata(dwarf_attr(die, DW_AT_stmt_list, &attribute), &offset) == 0) {
        const char *directory = dwarf_formstring(dwarf_attr(die, DW_AT_comp_dir, &attribute));
        is_sound = line_table_open(&table, &info->line_sections, offset, directory, files) &&
                   line_table_read(&table, info->code, &unit->wanted);
    }
    is_sound = is_sound && read_calls(info, unit, die, &table);
    line_table_free(&table);
    return is_sound;
}

void debug_info_read_unit(struct debug_info *info, struct debug_unit *unit, unsigned worker,
                          struct source_files *files) {
    Dwarf *dwarf = dwarf_of_worker(info, worker);
    Dwarf_Off next;
    Dwarf_Off entry;
    Dwarf_Die die;
    ranges_sort(&unit->wanted.extents);
    bool is_found = find_top_entry(dwarf, unit->offset, &next, &entry) == 0;
    if (is_found && next <= info->entries.size && info->entries.size >= LEAST_ADVISED_SIZE)
        advise((struct bytes){info->entries.data + unit->offset, next - unit->offset},
               MADV_WILLNEED);
    unit->is_damaged =
        !is_found || !dwarf_offdie(dwarf, entry, &die) || !read_unit(info, unit, &die, files);
    for (size_t i = 0; unit->is_damaged && i < unit->wanted.extents.count; i++)
        source_map_free(&unit->wanted.maps[unit->wanted.extents.items[i].id]);
}

void debug_info_close(struct debug_info *info) {
    for (size_t i = 0; i < info->units.count; i++)
        array_free(&info->units.items[i].wanted.extents);
    array_free(&info->units);
    dwarf_file_close(&info->own);
    dwarf_file_close(&info->shared);
    dwarf_package_close(&info->package);
}
