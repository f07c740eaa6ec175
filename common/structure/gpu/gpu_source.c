#include "structure/gpu/gpu_source.h"

#include "structure/gpu/gpu_dwarf.h"
#include "structure/gpu/gpu_names.h"
#include "structure/modules.h"

enum {
    MOST_CALLS_BY_POINTER = 100000 /* pairs of a call and a function that it may lead to */
};

/* A function that has sites, or that such a one calls, directly or not. */
struct reached_function {
    const struct device_function *function;
    bool has_sites;
    bool is_called;      /* directly, by another */
    bool leads_to_sites; /* it has some, or calls a function that leads to some */
    uint32_t last_call;  /* of those that lead to it: the position plus 1 */
};

struct found_call {
    uint64_t address;
    uint32_t caller, callee; /* positions among the reached functions */
    uint32_t previous;       /* of the same callee: the position plus 1 */
};

struct gpu_analysis {
    struct gpu_binary gpu;
    struct binary *binary;
    struct site_worker *worker;
    ARRAY(struct reached_function) reached;
    struct id_map numbers; /* from an entry to its position among those, plus 1 */
    ARRAY(struct found_call) calls, calls_by_pointer;
    ARRAY(struct site *) sites; /* those in functions, by address */
    struct wanted_functions wanted;
    bool has_samples; /* and not only launches, which lie at the entries of kernels */
    size_t stray_sites, undecoded_functions;
};

static uint32_t reach(struct gpu_analysis *analysis, const struct device_function *function) {
    bool is_new;
    uint32_t number = id_map_number(&analysis->numbers, function->start, &is_new);
    if (is_new)
        array_push(&analysis->reached, (struct reached_function){.function = function});
    return number - 1;
}

static void reach_sites(struct gpu_analysis *analysis) {
    for (size_t i = 0; i < analysis->binary->sites.count; i++) {
        const struct site *site = &analysis->binary->sites.items[i];
        const struct device_function *function = gpu_function_around(&analysis->gpu, site->address);
        analysis->stray_sites += !function && !site->is_variable;
        if (!function || site->is_variable)
            continue;
        uint32_t position = reach(analysis, function);
        analysis->reached.items[position].has_sites = true;
        analysis->has_samples |= !function->is_kernel || site->address != function->start;
    }
}

static void add_call(struct gpu_analysis *analysis, struct found_call call) {
    struct reached_function *callee = &analysis->reached.items[call.callee];
    call.previous = callee->last_call;
    array_push(&analysis->calls, call);
    callee->last_call = (uint32_t)analysis->calls.count;
    callee->is_called |= call.caller != call.callee;
}

/* A jump to another function is a tail call. */
static void find_calls(struct gpu_analysis *analysis, uint32_t caller) {
    const struct device_function *function = analysis->reached.items[caller].function;
    struct code *code = &analysis->worker->code;
    gpu_binary_decode(&analysis->gpu, function, code);
    for (size_t i = 0; i < code->instructions.count; i++) {
        const struct instruction *instruction = &code->instructions.items[i];
        struct found_call call = {instruction->address, .caller = caller};
        if (instruction->kind == INSTRUCTION_INDIRECT_CALL)
            array_push(&analysis->calls_by_pointer, call);
        const struct device_function *callee =
            instruction_is_direct(instruction)
                ? gpu_function_at(&analysis->gpu, instruction->target)
                : NULL;
        if (callee && callee != function && !callee->is_kernel) {
            call.callee = reach(analysis, callee);
            add_call(analysis, call);
        }
    }
}

/* A function that ran, though nothing calls it by name, was called through a pointer. */
static void follow_pointers(struct gpu_analysis *analysis) {
    size_t end = analysis->calls.count + MOST_CALLS_BY_POINTER;
    for (uint32_t callee = 0; callee < analysis->reached.count; callee++) {
        const struct reached_function *reached = &analysis->reached.items[callee];
        if (reached->is_called || reached->function->is_kernel ||
            analysis->calls.count + analysis->calls_by_pointer.count > end)
            continue;
        for (size_t i = 0; i < analysis->calls_by_pointer.count; i++) {
            struct found_call call = analysis->calls_by_pointer.items[i];
            call.callee = callee;
            add_call(analysis, call);
        }
    }
}

static void mark_paths_to_sites(struct gpu_analysis *analysis) {
    struct reached_function *reached = analysis->reached.items;
    ARRAY(uint32_t) pending = {0};
    for (uint32_t i = 0; i < analysis->reached.count && reached[i].has_sites; i++)
        array_push(&pending, i);
    while (pending.count) {
        struct reached_function *callee = &reached[pending.items[--pending.count]];
        if (callee->leads_to_sites)
            continue;
        callee->leads_to_sites = true;
        for (uint32_t call = callee->last_call; call;
             call = analysis->calls.items[call - 1].previous)
            array_push(&pending, analysis->calls.items[call - 1].caller);
    }
    array_free(&pending);
}

/* The calls on the way to a sample are in no profile, so their sites have no scope. */
static void add_call_site(struct binary *binary, uint64_t address) {
    uint32_t *number = id_map_place(&binary->call_sites, address);
    if (!*number) {
        array_push(&binary->sites, (struct site){address, .is_call = true});
        *number = (uint32_t)binary->sites.count;
    }
}

/* Both lists get the functions that lead to sites, by address. */
static void list_functions_and_calls(struct gpu_analysis *analysis) {
    const struct reached_function *reached = analysis->reached.items;
    struct ranges *extents = &analysis->wanted.extents;
    struct module_calls *calls = &analysis->binary->calls;
    for (uint32_t i = 0; i < analysis->reached.count; i++) {
        const struct device_function *function = reached[i].function;
        if (reached[i].leads_to_sites)
            array_push(extents, (struct range){function->start, function->end, 0, 0});
    }
    ranges_sort(extents);
    for (uint32_t i = 0; i < extents->count; i++) {
        extents->items[i].id = i;
        array_push(&calls->entries, extents->items[i].start);
    }
    analysis->wanted.maps = allocate(extents->count, sizeof *analysis->wanted.maps);
    for (size_t i = 0; i < analysis->calls.count; i++) {
        const struct found_call *call = &analysis->calls.items[i];
        if (!reached[call->callee].leads_to_sites)
            continue;
        array_push(&calls->edges,
                   (struct call_edge){call->address, reached[call->callee].function->start,
                                      ranges_find(extents, call->address)->id});
        add_call_site(analysis->binary, call->address);
    }
    calls->are_known = true;
}

static int compare_addresses(const void *left, const void *right) {
    return COMPARE((*(struct site *const *)left)->address, (*(struct site *const *)right)->address);
}

static void sort_sites(struct gpu_analysis *analysis) {
    for (size_t i = 0; i < analysis->binary->sites.count; i++) {
        struct site *site = &analysis->binary->sites.items[i];
        if (!site->is_variable && ranges_find(&analysis->wanted.extents, site->address))
            array_push(&analysis->sites, site);
    }
    array_sort(&analysis->sites, compare_addresses);
}

static void analyse_function(struct gpu_analysis *analysis, const struct range *extent,
                             struct site_span sites, bool skips_loops) {
    const struct device_function *function = gpu_function_at(&analysis->gpu, extent->start);
    struct site_worker *worker = analysis->worker;
    struct link_store *store = worker->builder.store;
    struct source_map *map = &analysis->wanted.maps[extent->id];
    gpu_binary_decode(&analysis->gpu, function, &worker->code);
    if (!skips_loops && analysis->gpu.generation)
        analysis->undecoded_functions += !code_find_loops(&worker->code, &analysis->gpu.code);
    const char *no_file =
        link_store_take(store, format_string("[%s]", path_base(analysis->binary->path)));
    char *name = gpu_function_name(function, map->name);
    struct analysed_function analysed = {
        link_store_take(store, name), function->start,  no_file, &worker->code, map,
        .demangle = gpu_plain_name,   .is_on_gpu = true};
    function_scopes_add(&worker->builder, &analysed, sites);
    source_map_free(map);
}

static void analyse_functions(struct gpu_analysis *analysis, bool skips_loops) {
    size_t next = 0;
    for (size_t i = 0; i < analysis->wanted.extents.count; i++) {
        const struct range *extent = &analysis->wanted.extents.items[i];
        struct site_span sites = {analysis->sites.items + next, 0};
        for (; next < analysis->sites.count && analysis->sites.items[next]->address < extent->end;
             next++)
            sites.count++;
        analyse_function(analysis, extent, sites, skips_loops);
    }
    /* It knows names by where they lie in the file, which is about to be closed. */
    id_map_clear(&analysis->worker->builder.plain_names);
}

static void warn_of_code(const struct gpu_analysis *analysis) {
    struct binary *binary = analysis->binary;
    if (analysis->has_samples && !analysis->gpu.generation)
        array_push(&binary->warnings,
                   format_string("%s: the machine code of %s is not known, so its loops and calls "
                                 "are not shown; hpcstruct --gpucfg yes may find them",
                                 binary->path, analysis->gpu.architecture));
    if (analysis->has_samples && analysis->undecoded_functions)
        array_push(&binary->warnings,
                   format_string("%s: the code of %zu of its functions is damaged or cannot be "
                                 "followed; their loops are not shown",
                                 binary->path, analysis->undecoded_functions));
    if (analysis->stray_sites)
        array_push(&binary->warnings,
                   format_string("%s: %zu of the sampled addresses lie in none of its functions; "
                                 "their cost is shown by address",
                                 binary->path, analysis->stray_sites));
}

static void free_analysis(struct gpu_analysis *analysis) {
    free(analysis->wanted.maps);
    array_free(&analysis->wanted.extents);
    array_free(&analysis->sites);
    array_free(&analysis->calls_by_pointer);
    array_free(&analysis->calls);
    array_free(&analysis->reached);
    id_map_free(&analysis->numbers);
    gpu_binary_close(&analysis->gpu);
}

static bool read_gpu_binary(struct source_reading *reading, struct error *error) {
    struct binary *binary = &reading->module->binary;
    struct gpu_analysis analysis = {.binary = binary, .worker = reading->worker};
    if (!gpu_binary_open(&analysis.gpu, binary->path, error))
        return false;
    reach_sites(&analysis);
    for (uint32_t i = 0; analysis.has_samples && i < analysis.reached.count; i++)
        find_calls(&analysis, i);
    follow_pointers(&analysis);
    mark_paths_to_sites(&analysis);
    list_functions_and_calls(&analysis);
    sort_sites(&analysis);
    struct debug_info info = {0};
    if (!gpu_dwarf_read(&info, &analysis.gpu, &analysis.wanted, &reading->worker->files))
        array_push(&binary->warnings,
                   format_string("%s: part of its DWARF is damaged; symbols are used there",
                                 binary->path));
    analyse_functions(&analysis, reading->options->skips_loops);
    warn_of_code(&analysis);
    debug_info_close(&info);
    free_analysis(&analysis);
    return true;
}

static bool claims_gpu_binary(const char *module, struct bytes contents) {
    (void)module;
    return is_gpu_binary(contents);
}

static bool find_site_or_call(struct module *module, uint32_t id, const struct scope *scope,
                              struct chain *chain, struct error *error) {
    struct binary *binary = &module->binary;
    if (binary_site(binary, id))
        return find_answered_site(module, id, scope, chain, error);
    uint32_t number = id_map_get(&binary->call_sites, scope->address);
    binary_find_chain(binary, number ? &binary->sites.items[number - 1] : NULL, chain);
    return true;
}

static bool list_gpu_calls(struct module *module, struct module_calls *calls, struct error *error) {
    (void)error;
    const struct module_calls *found = &module->binary.calls;
    calls->are_known = found->are_known;
    calls->path = module->binary.path;
    for (size_t i = 0; i < found->entries.count; i++)
        array_push(&calls->entries, found->entries.items[i]);
    for (size_t i = 0; i < found->edges.count; i++)
        array_push(&calls->edges, found->edges.items[i]);
    return true;
}

const struct structure_source gpu_source = {claims_gpu_binary, read_gpu_binary, find_site_or_call,
                                            .list_calls = list_gpu_calls};

/* Procedures are parsed as they are looked up, so this seldom reads much of a file that has any. */
static bool has_loops_or_calls(struct structure_module *structure) {
    struct structure_place place;
    struct error ignored;
    size_t node = 0;
    for (size_t i = 0; i < structure->procedures.count && !structure->calls.count; i++) {
        if (!hpcstruct_find_place(structure, structure->procedures.items[i].entry, &place,
                                  &ignored))
            return false;
        for (; node < structure->nodes.count; node++) {
            if (structure->nodes.items[node].kind == SCOPE_LOOP)
                return true;
        }
    }
    return structure->calls.count;
}

bool gpu_binary_outdoes(const char *path, struct structure_module *structure) {
    struct gpu_binary binary;
    struct error ignored;
    if (!gpu_binary_open(&binary, path, &ignored))
        return false;
    bool is_decodable = binary.generation;
    gpu_binary_close(&binary);
    return is_decodable && !has_loops_or_calls(structure);
}
