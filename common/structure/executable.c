#include "structure/executable.h"

#include "base/file.h"
#include "base/message.h"
#include "cct/made_up_names.h"
#include "structure/callees.h"
#include "structure/code/code.h"
#include "structure/dwarf/debug_info.h"
#include "structure/elf/debug_files.h"
#include "structure/elf/function_table.h"
#include "structure/landing.h"
#include "structure/sites.h"
#include "structure/symbol_offsets.h"

#include <inttypes.h>

static void check_callees(const struct function_table *table, struct site_span sites,
                          struct site_worker *worker) {
    for (size_t i = 0; i < sites.count; i++) {
        struct site *site = sites.items[i];
        if (!site->callee_address || code_fit_call(&worker->code, site->address) != CODE_FITS)
            continue;
        const struct instruction *call = code_instruction_at(&worker->code, site->address);
        if (call->kind == INSTRUCTION_CALL)
            site->callee_fit =
                callee_fit_of(table, call->target, site->callee_address, &worker->other_code);
    }
}

/* The name in the PLT or the GOT through which a site calls; or NULL. */
static const char *imported_callee(const struct function_table *table, const struct code *code,
                                   uint64_t address) {
    if (code_fit_call(code, address) != CODE_FITS)
        return NULL;
    const struct instruction *call = code_instruction_at(code, address);
    struct function_bounds stub;
    if (call->kind == INSTRUCTION_CALL)
        return function_table_find(table, call->target, &stub) && stub.is_stub ? stub.name : NULL;
    const struct range *slot = ranges_find(&table->slots.ranges, call->target);
    return slot ? table->slots.names.items[slot->id] : NULL;
}

static void note_mixes(const struct function_table *table, struct site_span sites,
                       struct position_finder positions, struct site_worker *worker) {
    if (!table->is_decodable || !architecture_has_operations(table->code.architecture))
        return;
    blocks_start(&worker->blocks, &worker->code, &table->code, positions);
    for (size_t i = 0; i < sites.count; i++) {
        struct site *site = sites.items[i];
        struct block_mix mix;
        const char *callee =
            site->is_call ? imported_callee(table, &worker->code, site->address) : NULL;
        if (callee) {
            char *name = symbol_demangle(callee);
            site->mix =
                link_store_take(worker->builder.store, format_string(MIX_OF_CALL "%s", name));
            free(name);
        }
        if (site->is_call || site->is_approximate ||
            !blocks_find_mix(&worker->blocks, site->address, &mix))
            continue;
        worker->text.count = 0;
        block_mix_spell(&worker->text, &mix);
        site->mix = link_store_copy(worker->builder.store, buffer_text(&worker->text));
    }
}

void site_worker_free(struct site_worker *worker) {
    array_free(&worker->files.spellings);
    scope_builder_free(&worker->builder);
    code_free(&worker->code);
    code_free(&worker->other_code);
    blocks_free(&worker->blocks);
    array_free(&worker->text);
}

struct sampled_function {
    struct function_bounds bounds;
    struct site_span sites;
};

struct executable {
    struct executable_request request;
    const struct executable_options *options;
    struct elf_file file, debug_file, shared_debug_file, unpacked_symbols;
    struct function_table table;
    const char *no_file;
    ARRAY(struct site *) code_sites; /* by address */
    ARRAY(struct sampled_function) functions;
    struct wanted_functions wanted; /* the same ones */
    struct debug_info debug_info;
};

static void warn(struct executable *executable, const char *cause, const char *effect) {
    array_push(executable->request.warnings, format_string("%s; %s", cause, effect));
}

static struct symbols read_symbols(const struct executable *executable, enum scope_kind kind) {
    struct symbols symbols = {0};
    elf_read_symbols(&symbols, kind, &executable->file, &executable->debug_file,
                     &executable->unpacked_symbols);
    return symbols;
}

static void open_debug_files(struct executable *executable) {
    const struct elf_file *file = &executable->file;
    struct error error;
    if (elf_file_has_dwarf(file))
        return;
    if (!debug_file_find(file, executable->options->rules, &executable->debug_file, &error))
        warn(executable, error.message, "it is not used");
    if (executable->debug_file.elf)
        message_note("reading %s", executable->debug_file.path);
    else if (!debug_file_unpack_symbols(file, &executable->unpacked_symbols, &error))
        warn(executable, error.message, "they are not used");
}

static void open_package(struct executable *executable) {
    char *path = debug_file_find_package(&executable->file);
    struct error error;
    if (path)
        message_note("reading %s", path);
    if (path && !dwarf_package_open(&executable->debug_info.package, path, &error))
        warn(executable, error.message, "it is not used");
    free(path);
}

static bool prepare_dwarf(struct executable *executable, struct error *error) {
    const struct executable_options *options = executable->options;
    const struct elf_file *file =
        executable->debug_file.elf ? &executable->debug_file : &executable->file;
    if (!elf_file_has_dwarf(file))
        return true;
    size_t size = executable->file.contents.size + executable->debug_file.contents.size;
    if (size > options->dwarf_limit)
        return fail(error, "%s: with its DWARF it has %zuK, more than --dwarf-max-size",
                    executable->file.path, (size + 1023) / 1024);
    if (!debug_file_find_shared(file, options->rules, &executable->shared_debug_file, error))
        return false;
    struct debug_info *info = &executable->debug_info;
    info->code = &executable->file.code;
    info->opens_split_units = !options->rules->is_foreign;
    if (info->opens_split_units)
        open_package(executable);
    dwarf_file_prepare(&info->own, file, options->worker_count);
    if (executable->shared_debug_file.elf)
        dwarf_file_prepare(&info->shared, &executable->shared_debug_file, options->worker_count);
    return true;
}

static void name_variables(const struct executable *executable, struct link_store *store) {
    struct symbols variables = {0};
    bool has_read = false;
    for (size_t i = 0; i < executable->request.site_count; i++) {
        struct site *site = &executable->request.sites[i];
        if (!site->is_variable)
            continue;
        if (!has_read)
            variables = read_symbols(executable, SCOPE_VARIABLE);
        has_read = true;
        const struct range *symbol = ranges_find(&variables.ranges, site->address);
        if (!symbol)
            continue;
        struct chain_link link = {SCOPE_VARIABLE, RELATION_CALLED, .address = symbol->start};
        link.name = link_store_take(store, symbol_demangle(variables.names.items[symbol->id]));
        site->store = store;
        site->innermost = link_store_add(store, 0, link);
    }
    symbols_free(&variables);
}

static void list_code_sites(struct executable *executable) {
    symbol_offsets_locate(&executable->file, &executable->table.symbols, executable->request.sites,
                          executable->request.site_count);
    struct ranges order = {0};
    for (uint32_t i = 0; i < executable->request.site_count; i++) {
        const struct site *site = &executable->request.sites[i];
        if (!site->is_variable && !site->is_unlocated)
            array_push(&order, (struct range){site->address, site->address, i, i});
    }
    ranges_sort(&order);
    for (size_t i = 0; i < order.count; i++)
        array_push(&executable->code_sites, &executable->request.sites[order.items[i].id]);
    array_free(&order);
}

static void list_functions(struct executable *executable) {
    for (size_t i = 0; i < executable->code_sites.count; i++) {
        struct site **site = &executable->code_sites.items[i];
        struct sampled_function *last =
            executable->functions.count ? &array_last(&executable->functions) : NULL;
        if (last && (*site)->address < last->bounds.extent.end) {
            last->sites.count++;
            continue;
        }
        struct function_bounds bounds;
        if (!function_table_find(&executable->table, (*site)->address, &bounds)) {
            land_outside_functions(&executable->table, *site);
            continue;
        }
        uint32_t id = (uint32_t)executable->functions.count;
        array_push(&executable->functions, (struct sampled_function){bounds, {site, 1}});
        array_push(&executable->wanted.extents,
                   (struct range){bounds.extent.start, bounds.extent.end, id, id});
    }
    ranges_sort(&executable->wanted.extents);
    executable->wanted.maps = allocate(executable->functions.count, sizeof(struct source_map));
}

/* To check a structure file, the unwind table is enough. */
static bool needs_names(const struct executable *executable) {
    bool is_needed = executable->request.wants_chains || !executable->table.unwind_table.frames;
    for (size_t i = 0; !is_needed && i < executable->request.site_count; i++)
        is_needed = executable->request.sites[i].is_unlocated;
    return is_needed;
}

struct executable *executable_open(struct executable_request request,
                                   const struct executable_options *options,
                                   struct site_worker *worker, struct error *error) {
    struct elf_file file = {0};
    if (!elf_file_open(&file, request.path, error))
        return NULL;
    if (file.header.e_type == ET_REL) {
        error_set(error, "%s: an object file has no addresses; run hpcstruct", request.path);
        elf_file_close(&file);
        return NULL;
    }
    struct executable *executable = allocate(1, sizeof *executable);
    *executable = (struct executable){.request = request, .options = options, .file = file};
    function_table_open(&executable->table, &executable->file);
    if (needs_names(executable)) {
        open_debug_files(executable);
        function_table_add_names(&executable->table, read_symbols(executable, SCOPE_FUNCTION));
    }
    list_code_sites(executable);
    list_functions(executable);
    if (!request.wants_chains)
        return executable;
    struct link_store *store = worker->builder.store;
    executable->no_file = link_store_take(store, format_string("[%s]", request.name));
    name_variables(executable, store);
    if (executable->functions.count && !prepare_dwarf(executable, error))
        warn(executable, error->message, "only its symbols are used");
    return executable;
}

/* Step 1: decompress the sections of DWARF. */

static size_t count_packed_sections(const struct executable *executable) {
    return executable->debug_info.own.packed.count + executable->debug_info.shared.packed.count;
}

static void unpack_section(struct executable *executable, size_t item, struct site_worker *worker) {
    struct debug_info *info = &executable->debug_info;
    size_t own = info->own.packed.count;
    (void)worker;
    packed_section_unpack(item < own ? &info->own.packed.items[item]
                                     : &info->shared.packed.items[item - own]);
}

/* Step 2: find the compilation units of the sampled functions. */

static size_t count_dwarf_files(const struct executable *executable) {
    return executable->debug_info.own.file != NULL;
}

static void find_units(struct executable *executable, size_t item, struct site_worker *worker) {
    struct error error;
    (void)item;
    if (!debug_info_find_units(&executable->debug_info, &executable->wanted, worker->number,
                               &error))
        warn(executable, error.message, "only its symbols are used");
}

/* Step 3: read those. */

static size_t count_units(const struct executable *executable) {
    return executable->debug_info.units.count;
}

static void read_unit(struct executable *executable, size_t item, struct site_worker *worker) {
    struct debug_info *info = &executable->debug_info;
    debug_info_read_unit(info, &info->units.items[item], worker->number, &worker->files);
}

/* Step 4: analyse the functions. */

static size_t count_functions(const struct executable *executable) {
    return executable->functions.count;
}

/* The caller frees it. */
static char *shown_name(const struct executable *executable, const struct function_bounds *bounds,
                        const char *name_in_dwarf) {
    const char *linked_name = bounds->name ? bounds->name : name_in_dwarf;
    if (!linked_name)
        return format_string(UNKNOWN_PROCEDURE " %#" PRIx64 " %s", bounds->extent.start,
                             executable->no_file);
    char *name = fortran_plain_name(linked_name);
    if (!name)
        name = symbol_demangle(linked_name);
    if (bounds->is_stub)
        replace_string(&name, format_string("%s@plt", name));
    const struct symbols *symbols = &executable->table.symbols;
    const struct range *symbol = ranges_find(&symbols->ranges, bounds->extent.start);
    /* The system's libraries, which have versions, give one function many names on purpose. */
    if (symbol && symbol_is_folded(symbols, symbol) &&
        !elf_file_section(&executable->file, ".gnu.version_d"))
        replace_string(&name, format_string("%s [folded]", name));
    return name;
}

static void analyse_function(struct executable *executable, size_t item,
                             struct site_worker *worker) {
    const struct sampled_function *sampled = &executable->functions.items[item];
    const struct unwind_entry *extent = &sampled->bounds.extent;
    const struct function_table *table = &executable->table;
    uint64_t size =
        table->is_decodable && !extent->is_signal_frame ? extent->end - extent->start : 0;
    for (size_t i = 0; i < sampled->sites.count; i++) { /* which lie all over their array */
        __builtin_prefetch(sampled->sites.items[i]);
        __builtin_prefetch(&sampled->sites.items[i]->innermost);
    }
    code_decode(&worker->code, &table->code,
                (struct code_function){extent->start, size, extent->lsda});
    land_in_function(table, &sampled->bounds, &worker->code, sampled->sites);
    if (!executable->request.wants_chains) {
        note_mixes(table, sampled->sites, executable->request.positions, worker);
        return;
    }
    if (!executable->request.is_certain)
        check_callees(table, sampled->sites, worker);
    if (!executable->options->skips_loops && !sampled->bounds.is_stub && size)
        code_find_loops(&worker->code, &table->code);
    struct source_map *map = &executable->wanted.maps[item];
    struct analysed_function function = {
        link_store_take(worker->builder.store, shown_name(executable, &sampled->bounds, map->name)),
        extent->start, executable->no_file, &worker->code, .map = map};
    function_scopes_add(&worker->builder, &function, sampled->sites);
    struct position_finder positions = {function_scopes_find_position, &worker->builder};
    if (executable->options->skips_loops || map->lines.count == 0)
        positions.find = NULL;
    note_mixes(table, sampled->sites, positions, worker);
    source_map_free(map);
}

/* Step 5: close. */

static size_t count_one(const struct executable *executable) {
    (void)executable;
    return 1;
}

static void warn_of_units(struct executable *executable) {
    const struct debug_info *info = &executable->debug_info;
    bool is_damaged = info->is_damaged;
    bool lacks_split_part = false;
    for (size_t i = 0; i < info->units.count; i++) {
        is_damaged |= info->units.items[i].is_damaged;
        lacks_split_part |= info->units.items[i].lacks_split_part;
    }
    const char *path = executable->request.path;
    struct string_list *warnings = executable->request.warnings;
    if (is_damaged)
        array_push(warnings,
                   format_string("%s: part of its DWARF is damaged; symbols are used there", path));
    if (lacks_split_part)
        array_push(warnings, format_string("%s: %s; inlined calls are not shown there", path,
                                           info->package.file.elf
                                               ? "its .dwp file lacks some of its split DWARF"
                                               : "a .dwo file of its split DWARF is missing"));
}

static void close_executable(struct executable *executable, size_t item,
                             struct site_worker *worker) {
    (void)item;
    (void)worker;
    warn_of_units(executable);
    debug_info_close(&executable->debug_info);
    free(executable->wanted.maps);
    array_free(&executable->wanted.extents);
    array_free(&executable->functions);
    array_free(&executable->code_sites);
    function_table_close(&executable->table);
    elf_file_close(&executable->unpacked_symbols);
    elf_file_close(&executable->shared_debug_file);
    elf_file_close(&executable->debug_file);
    elf_file_close(&executable->file);
    free(executable);
}

const struct executable_step executable_steps[] = {
    {count_packed_sections, unpack_section},
    {count_dwarf_files, find_units},
    {count_units, read_unit},
    {count_functions, analyse_function},
    {count_one, close_executable},
    {0},
};
