#include "overlay/gpu.h"

#include "base/message.h"
#include "structure/gpu/gpu_source.h"

/* Less is usual, in the helpers that the compiler adds for division and the like. */
enum {
    LEAST_PERCENT_WITHOUT_LINES = 20
};

/* Where an instruction lies in its module's call graph. Numbers are one too high, and 0 is none. */
struct gpu_instruction {
    bool is_known, lacks_lines;
    uint32_t function, call;
};

/* Values in a row that have one context: a sample, or what may be the launch of a kernel. */
struct gpu_run {
    uint32_t site, module, scope;
    bool is_sample;
    size_t first, end;
};

static void follow_metrics(struct gpu_sharing *sharing) {
    while (sharing->metric_uses.count < metrics_count(sharing->metrics)) {
        const struct metric *metric =
            metrics_get(sharing->metrics, (uint32_t)sharing->metric_uses.count);
        array_push(&sharing->metric_uses, (uint8_t)metric_gpu_use(metric_name_in_group(metric)));
    }
}

/* A binary that is missing or cannot be read has had a warning of its own. */
static void warn_of_no_graph(struct gpu_sharing *sharing, const struct module *module) {
    if (sharing->has_warned_of_no_graph || module->source != &hpcstruct_source)
        return;
    message_warning("%s has no call graph, so the calls within its kernels are unknown; %s",
                    module->structure->file->path,
                    module->binary.path ? "run hpcstruct --gpucfg yes"
                                        : "they need the measurement's gpubins directory");
    sharing->has_warned_of_no_graph = true;
}

static void build_graph(struct gpu_paths *paths, const struct module_calls *calls) {
    struct error error;
    if (!call_graph_build(&paths->graph, calls, &error)) {
        message_warning("%s; the calls within its kernels are unknown", error.message);
        call_graph_free(&paths->graph);
        paths->graph = (struct call_graph){0};
    }
    array_extend(&paths->positions, paths->graph.functions.count);
    array_extend(&paths->instructions, paths->graph.calls.count);
}

static struct gpu_paths *open_module(struct gpu_sharing *sharing, uint32_t module,
                                     struct error *error) {
    array_extend(&sharing->modules, (size_t)module + 1);
    if (sharing->modules.items[module])
        return sharing->modules.items[module];
    struct module *opened = modules_open(&sharing->grafting->resolver.modules, module, error);
    struct module_calls calls = {0};
    if (!opened || !module_list_calls(opened, &calls, error))
        return NULL;
    struct gpu_paths *paths = sharing->modules.items[module] = allocate(1, sizeof *paths);
    paths->module = module;
    paths->is_from_sound_binary = opened->source == &gpu_source && !opened->binary.warnings.count;
    if (calls.are_known)
        build_graph(paths, &calls);
    else
        warn_of_no_graph(sharing, opened);
    array_free(&calls.entries);
    array_free(&calls.edges);
    return paths;
}

static bool locate(struct gpu_sharing *sharing, struct gpu_paths *paths, uint32_t scope,
                   struct error *error) {
    array_extend(&sharing->known, (size_t)scope + 1);
    struct gpu_instruction *instruction = &sharing->known.items[scope];
    if (instruction->is_known)
        return true;
    struct expansion expansion;
    if (!resolver_expand(&sharing->grafting->resolver, scope, &expansion, error))
        return false;
    const struct scopes *scopes = sharing->instructions->scopes;
    const struct scope *outermost = scopes_get(scopes, expansion.scopes[0]);
    instruction->is_known = true;
    if (outermost->kind == SCOPE_FUNCTION)
        instruction->function = id_map_get(&paths->graph.by_entry, outermost->address);
    instruction->lacks_lines =
        paths->is_from_sound_binary && instruction->function && !outermost->file;
    instruction->call = id_map_get(&paths->graph.by_address, scopes_get(scopes, scope)->address);
    return true;
}

static void count_samples(struct gpu_sharing *sharing, const struct gpu_run *run, double cost) {
    sharing->samples += cost;
    if (sharing->known.items[run->scope].lacks_lines)
        sharing->samples_without_lines += cost;
}

/* Any cost that moves to the function tells of a launch. */
static void note_run(struct gpu_sharing *sharing, struct gpu_paths *paths,
                     const struct gpu_run *run, const struct value *values) {
    const struct gpu_instruction *instruction = &sharing->known.items[run->scope];
    if (!instruction->function)
        return;
    struct gpu_function *function = gpu_paths_note(paths, instruction->function - 1);
    for (const struct value *value = values + run->first; value < values + run->end; value++) {
        enum gpu_use use = sharing->metric_uses.items[value->metric];
        if (run->is_sample) {
            if (use == GPU_USE_SAMPLES)
                count_samples(sharing, run, value->cost);
            if (use == GPU_USE_SAMPLES && instruction->call && value->cost > 0)
                paths->instructions.items[instruction->call - 1] += value->cost;
            continue;
        }
        function->is_launched |= metrics_get(sharing->metrics, value->metric)->moves_to_function;
        function->launches += use == GPU_USE_LAUNCHES ? value->cost : 0;
        function->sampled_launches += use == GPU_USE_SAMPLED_LAUNCHES ? value->cost : 0;
    }
}

static bool add_share(struct gpu_sharing *sharing, const struct gpu_run *run,
                      const struct value *values, struct gpu_path path, struct error *error) {
    uint32_t *leaf = id_map_place(&sharing->leaves, id_map_key(path.context, run->scope));
    if (!*leaf && !graft(sharing->grafting, path.context, run->scope, leaf, error))
        return false;
    for (size_t i = run->first; i < run->end; i++) {
        struct value value = values[i];
        const struct metric *metric = metrics_get(sharing->metrics, value.metric);
        value.context = *leaf;
        if (!metric->is_address && !cost_is_valid(value.cost *= path.weight))
            return fail(error, "a GPU sample of '%s' is out of range when scaled", metric->name);
        array_push(&sharing->shared, value);
    }
    return true;
}

static bool share_run(struct gpu_sharing *sharing, struct gpu_paths *paths,
                      const struct gpu_run *run, const struct value *values, struct error *error) {
    const struct gpu_instruction *instruction = &sharing->known.items[run->scope];
    if (instruction->call)
        paths->instructions.items[instruction->call - 1] = 0;
    const struct gpu_function *function =
        instruction->function ? gpu_paths_note(paths, instruction->function - 1) : NULL;
    if (!function || function->path_count == 0) {
        struct gpu_path unknown = {1, graft_unknown(sharing->grafting, run->site), 0};
        return add_share(sharing, run, values, unknown, error);
    }
    for (size_t i = 0; i < function->path_count; i++) {
        if (!add_share(sharing, run, values, paths->list.items[function->first_path + i], error))
            return false;
    }
    return true;
}

/* The runs of one launch site and one module. */
static bool share_runs(struct gpu_sharing *sharing, const struct gpu_run *runs, size_t count,
                       const struct value *values, struct error *error) {
    bool has_samples = false;
    for (size_t i = 0; i < count; i++)
        has_samples |= runs[i].is_sample;
    if (!has_samples)
        return true;
    struct gpu_paths *paths = open_module(sharing, runs->module, error);
    if (!paths)
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!locate(sharing, paths, runs[i].scope, error))
            return false;
        note_run(sharing, paths, &runs[i], values);
    }
    bool done = gpu_paths_find(paths, sharing->grafting, runs->site, error);
    for (size_t i = 0; done && i < count; i++)
        done = !runs[i].is_sample || share_run(sharing, paths, &runs[i], values, error);
    gpu_paths_clear(paths);
    return done;
}

static int compare_groups(const struct gpu_run *a, const struct gpu_run *b) {
    return a->site != b->site ? COMPARE(a->site, b->site) : COMPARE(a->module, b->module);
}

static int compare_runs(const void *left, const void *right) {
    const struct gpu_run *a = left;
    const struct gpu_run *b = right;
    int order = compare_groups(a, b);
    return order ? order : COMPARE(a->first, b->first);
}

static void list_runs(struct gpu_sharing *sharing, const struct profile *profile,
                      const uint32_t *places) {
    const struct cct *tree = sharing->instructions;
    const struct value *values = profile->values.items;
    bool is_sorted = true;
    sharing->runs.count = 0;
    for (size_t first = 0, end = 0; first < profile->values.count; first = end) {
        uint32_t context = values[first].context;
        bool may_be_launch = false;
        for (; end < profile->values.count && values[end].context == context; end++)
            may_be_launch |= metrics_get(sharing->metrics, values[end].metric)->moves_to_function;
        const struct scope *scope = cct_scope(tree, context);
        if (!is_gpu_sample(scope) && !(may_be_launch && scope->kind == SCOPE_INSTRUCTION))
            continue;
        struct gpu_run run = {places[cct_parent(tree, context)],
                              scope->module,
                              cct_scope_id(tree, context),
                              is_gpu_sample(scope),
                              first,
                              end};
        is_sorted &= !sharing->runs.count || compare_groups(&array_last(&sharing->runs), &run) <= 0;
        array_push(&sharing->runs, run);
    }
    if (!is_sorted)
        array_sort(&sharing->runs, compare_runs);
}

bool gpu_share_samples(struct gpu_sharing *sharing, struct profile *profile, const uint32_t *places,
                       struct error *error) {
    follow_metrics(sharing);
    list_runs(sharing, profile, places);
    sharing->shared.count = 0;
    const struct gpu_run *runs = sharing->runs.items;
    for (size_t first = 0, end = 0; first < sharing->runs.count; first = end) {
        while (end < sharing->runs.count && compare_groups(&runs[first], &runs[end]) == 0)
            end++;
        if (!share_runs(sharing, runs + first, end - first, profile->values.items, error))
            return false;
    }
    size_t kept = 0;
    for (size_t i = 0; i < profile->values.count; i++) {
        if (!is_gpu_sample(cct_scope(sharing->instructions, profile->values.items[i].context)))
            profile->values.items[kept++] = profile->values.items[i];
    }
    profile->values.count = kept;
    return true;
}

void gpu_sharing_finish(const struct gpu_sharing *sharing) {
    double percent =
        sharing->samples > 0 ? 100 * sharing->samples_without_lines / sharing->samples : 0;
    if (percent >= LEAST_PERCENT_WITHOUT_LINES)
        message_warning("%.0f%% of the GPU's samples lie in code without source lines; to get "
                        "them, compile with nvcc -lineinfo, or with -g for AMD and Intel",
                        percent);
    for (size_t i = 0; i < sharing->modules.count; i++) {
        const struct gpu_paths *paths = sharing->modules.items[i];
        if (paths && paths->was_limited)
            message_warning("%s: more than %d call paths lead to a function; the cost of the "
                            "lightest is shown below <unknown>",
                            cct_name(sharing->instructions, paths->module), MOST_GPU_PATHS);
    }
}

void gpu_sharing_free(struct gpu_sharing *sharing) {
    for (size_t i = 0; i < sharing->modules.count; i++) {
        if (sharing->modules.items[i])
            gpu_paths_free(sharing->modules.items[i]);
        free(sharing->modules.items[i]);
    }
    array_free(&sharing->modules);
    array_free(&sharing->known);
    array_free(&sharing->metric_uses);
    array_free(&sharing->runs);
    array_free(&sharing->shared);
    id_map_free(&sharing->leaves);
}
