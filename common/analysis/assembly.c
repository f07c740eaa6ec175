#include "analysis/assembly.h"

#include "base/number.h"
#include "cct/block_mix.h"
#include "cct/made_up_names.h"

#include <inttypes.h>

enum {
    MISFITS_PER_HUNDRED = 5 /* that signal frames and failed unwinding can explain */
};

/* An instruction of the tree that has cost in one of the chosen functions. */
struct sampled_instruction {
    uint32_t module, context;
    uint64_t address; /* of a call: its last byte */
};

struct assembly_maker {
    struct assembly *assembly;
    struct metric_costs *costs;
    const struct cct *tree;
    bool *is_chosen; /* by function */
    bool is_gpu_code;
    struct names chosen_names;
    ARRAY(struct sampled_instruction) sampled;
    uint32_t *row_of;       /* by context: its place in the disassembly, from 1 */
    struct row_sums sums;   /* by that place */
    ARRAY(uint32_t) scopes; /* by that place less 1, in the listing's table */
    struct resolver resolver;
};

/* hpcrun names its copies of GPU binaries so. */
static bool runs_on_gpu(const struct run *run, uint32_t function) {
    return text_ends_with(run_function_place(run, function).module, ".gpubin") ||
           text_ends_with(run_function_place(run, function).module, ".cubin");
}

/* By function; the caller frees it. NULL if the pattern is wrong. A kernel has the name of the
 * host's function that launches it, so matches that run on a GPU exclude the others. */
static bool *match_functions(const struct run *run, const char *text, bool *is_gpu_code,
                             struct error *error) {
    struct pattern pattern;
    *is_gpu_code = false;
    if (!pattern_compile(&pattern, text, error))
        return NULL;
    uint32_t count = (uint32_t)run_function_count(run);
    bool is_exact = false;
    for (uint32_t id = 1; id < count; id++)
        is_exact |= strcmp(run_function_name(run, id), text) == 0;
    bool *matches = allocate(count, sizeof *matches);
    for (uint32_t id = 1; id < count; id++) {
        const char *name = run_function_name(run, id);
        /* The host's may be inlined, and then lacks the parameters that the kernel has. */
        bool is_namesake =
            runs_on_gpu(run, id) && text_starts_with(name, text) && name[strlen(text)] == '(';
        matches[id] =
            is_exact ? strcmp(name, text) == 0 || is_namesake : pattern_matches(&pattern, name);
        *is_gpu_code |= matches[id] && runs_on_gpu(run, id);
    }
    for (uint32_t id = 1; *is_gpu_code && id < count; id++)
        matches[id] &= runs_on_gpu(run, id);
    pattern_free(&pattern);
    return matches;
}

const char *assembly_usual_metric(const struct run *run, const char *function) {
    bool is_gpu_code;
    struct error ignored;
    free(match_functions(run, function, &is_gpu_code, &ignored));
    for (uint32_t i = 0; is_gpu_code && i < metrics_count(&run->dataset.metrics); i++) {
        if (metric_gpu_use(metric_name_in_group(run_metric(run, i))) == GPU_USE_SAMPLES)
            return run_metric(run, i)->name;
    }
    return NULL;
}

static bool choose_functions(struct assembly_maker *maker, const char *text, struct error *error) {
    const struct run *run = maker->costs->run;
    maker->is_chosen = match_functions(run, text, &maker->is_gpu_code, error);
    if (!maker->is_chosen)
        return false;
    for (uint32_t function = 1; function < run_function_count(run); function++) {
        if (maker->is_chosen[function])
            names_add(&maker->chosen_names, run_function_name(run, function));
    }
    return names_count(&maker->chosen_names) > 1 || fail(error, "no function matches '%s'", text);
}

static int compare_sampled(const void *left, const void *right) {
    const struct sampled_instruction *a = left;
    const struct sampled_instruction *b = right;
    return a->module != b->module ? COMPARE(a->module, b->module) : COMPARE(a->address, b->address);
}

static void find_sampled(struct assembly_maker *maker) {
    const struct visits *visits = &maker->costs->visits;
    bool *is_inside = allocate(cct_size(maker->tree), sizeof *is_inside);
    for (size_t i = 1; i < visits->count; i++) {
        uint32_t context = visits->items[i].context;
        const struct scope *scope = cct_scope(maker->tree, context);
        is_inside[context] =
            maker->is_chosen[run_function(maker->costs->run, context)] ||
            (scope->relation != RELATION_CALLED && is_inside[cct_parent(maker->tree, context)]);
        if (is_inside[context] && scope->kind == SCOPE_INSTRUCTION)
            array_push(&maker->sampled,
                       (struct sampled_instruction){scope->module, context, scope->address});
    }
    free(is_inside);
    array_sort(&maker->sampled, compare_sampled);
}

/* Finds each sampled instruction among those from position `first`. False if they do not fit. */
static bool place_sampled(struct assembly_maker *maker, const struct sampled_instruction *sampled,
                          size_t count, size_t first) {
    const struct disassembled *list = maker->assembly->disassembly.list.items;
    size_t end = maker->assembly->disassembly.list.count;
    size_t misfits = 0;
    size_t next = first;
    for (size_t i = 0; i < count; i++) {
        while (next < end && list[next].address <= sampled[i].address)
            next++;
        if (next == first)
            return false;
        maker->row_of[sampled[i].context] = (uint32_t)next;
        /* What the kernel or a signal interrupted has callees too, but made no call. */
        bool is_start = list[next - 1].address == sampled[i].address;
        if (cct_scope(maker->tree, sampled[i].context)->role == ROLE_CALL)
            misfits += !is_start && next < end && list[next].address != sampled[i].address + 1 &&
                       list[next].address - sampled[i].address < 16;
        else
            misfits += !is_start;
    }
    return misfits * 100 <= count * MISFITS_PER_HUNDRED;
}

static bool add_module(struct assembly_maker *maker, const struct sampled_instruction *sampled,
                       size_t count, struct error *error) {
    struct assembly *assembly = maker->assembly;
    const char *name = cct_name(maker->tree, sampled->module);
    struct scope scope = {.kind = SCOPE_INSTRUCTION,
                          .role = ROLE_SAMPLE,
                          .module = names_add(&assembly->scopes.names, name)};
    const struct module *module = modules_open(&maker->resolver.modules, scope.module, error);
    if (!module)
        return false;
    if (!module->binary.path)
        return fail(error, "%s: --asm needs this binary; -I and -R say where it is now", name);
    uint64_t *addresses = allocate(count, sizeof *addresses);
    for (size_t i = 0; i < count; i++)
        addresses[i] = sampled[i].address;
    size_t first = assembly->disassembly.list.count;
    bool done =
        disassembly_add(&assembly->disassembly, module->binary.path, addresses, count, error);
    free(addresses);
    if (done && !place_sampled(maker, sampled, count, first))
        return fail(
            error, "%s is not the build that was measured; measure again, or find that one with -R",
            module->binary.path);
    for (size_t i = first; done && i < assembly->disassembly.list.count; i++) {
        scope.address = assembly->disassembly.list.items[i].address;
        array_push(&maker->scopes, scopes_add(&assembly->scopes, scope));
        done = resolver_add_site(&maker->resolver, array_last(&maker->scopes), 0, false, error);
    }
    return done;
}

static bool add_modules(struct assembly_maker *maker, struct error *error) {
    const struct dataset *dataset = &maker->costs->run->dataset;
    bool done = true;
    for (size_t i = 0; done && i < dataset->measurements.count; i++)
        done = resolver_add_measurement(&maker->resolver, dataset->measurements.items[i].directory,
                                        error);
    const struct sampled_instruction *sampled = maker->sampled.items;
    for (size_t first = 0, end = 0; done && first < maker->sampled.count; first = end) {
        while (end < maker->sampled.count && sampled[end].module == sampled[first].module)
            end++;
        done = add_module(maker, sampled + first, end - first, error);
    }
    return done && resolver_settle(&maker->resolver, error);
}

/* A recursive call counts once, at its outermost activation. */
static bool is_outermost(const struct assembly_maker *maker, uint32_t context) {
    uint32_t above = cct_parent(maker->tree, context);
    while (above != CCT_ROOT && maker->row_of[above] != maker->row_of[context])
        above = cct_parent(maker->tree, above);
    return above == CCT_ROOT;
}

static void add_costs(struct assembly_maker *maker) {
    for (size_t i = 0; i < maker->costs->sums.count; i++) {
        const struct context_cost *cost = &maker->costs->sums.items[i];
        if (!maker->row_of[cost->context])
            continue;
        double *parts = row_sums_at(&maker->sums, maker->row_of[cost->context], cost->metric);
        parts[SUMMARY_EXCLUSIVE] += cost->point;
        if (is_outermost(maker, cost->context))
            parts[SUMMARY_INCLUSIVE] += cost->inclusive;
    }
}

static const char *keep(struct assembly *assembly, struct buffer *text) {
    uint32_t name = names_add_bytes(&assembly->scopes.names, buffer_bytes(text));
    text->count = 0;
    return names_get(&assembly->scopes.names, name);
}

static void describe_block(struct assembly_row *row, const char *text) {
    struct block_mix mix;
    if (!block_mix_parse(&mix, text))
        return;
    if (mix.copy == COPY_ORDERED_SUM && mix.vector)
        row->copy_kind = "ordered sum";
    else if (mix.vector)
        row->copy_kind = mix.vector >= mix.scalar ? "vector" : "partly vector";
    else if (mix.scalar || mix.integer)
        row->copy_kind = mix.scalar ? "scalar" : "integer vector";
    if ((mix.vector || !mix.scalar) && mix.bits > BITS_SCALABLE)
        row->vector_bits = mix.bits;
}

/* Fills in where the instruction is. False if that is in none of the chosen functions. */
static bool locate(struct assembly_maker *maker, struct expansion chain, struct assembly_row *row) {
    struct assembly *assembly = maker->assembly;
    const struct names *names = &assembly->scopes.names;
    struct frames *frames = &assembly->frames;
    struct buffer loops = {0};
    bool is_chosen = false;
    for (size_t i = 0; i < chain.count; i++) {
        const struct scope *scope = scopes_get(&assembly->scopes, chain.scopes[i]);
        uint32_t frame = frames_of_scope(frames, &assembly->scopes, chain.scopes[i]);
        if (frame) {
            row->place.name = frames_name(frames, frame);
            row->place.module = frames_module(frames, &assembly->scopes, frame);
            row->host = *row->host ? row->host : row->place.name;
            is_chosen |= names_find(&maker->chosen_names, row->place.name) != 0;
        } else if (scope->kind == SCOPE_LOOP) {
            row->loop = chain.scopes[i];
            buffer_add_text(&loops, row->loop_depth++ ? " > " : "");
            buffer_printf(&loops, scope->line ? "%" PRIu64 : "0x%" PRIx64,
                          scope->line ? scope->line : scope->address);
        } else if (scope->kind == SCOPE_LINE &&
                   !file_name_is_made_up(names_get(names, scope->file))) {
            row->place.file = names_get(names, scope->file);
            row->place.line = scope->line;
        } else if (scope_mix(scope)) {
            describe_block(row, names_get(names, scope->mix));
        }
    }
    row->loops = keep(assembly, &loops);
    array_free(&loops);
    return is_chosen;
}

static double cost_of(struct assembly_maker *maker, uint32_t key, enum summary_part part) {
    double cost = metric_costs_value(maker->costs, &maker->sums, key, maker->costs->metric, part);
    return cost != 0 ? cost : NAN;
}

static bool add_rows(struct assembly_maker *maker, struct error *error) {
    struct assembly *assembly = maker->assembly;
    double total =
        metric_has_shares(metric_costs_lead(maker->costs)) ? metric_costs_total(maker->costs) : 0;
    struct buffer address = {0};
    bool done = true;
    for (uint32_t i = 0; done && i < maker->scopes.count; i++) {
        struct disassembled instruction = assembly->disassembly.list.items[i];
        struct assembly_row row = {place_named(""),
                                   .host = "",
                                   .text = instruction.text,
                                   .copy = NAN,
                                   .copy_kind = "",
                                   .vector_bits = NAN,
                                   .exclusive = cost_of(maker, i + 1, SUMMARY_EXCLUSIVE),
                                   .inclusive = cost_of(maker, i + 1, SUMMARY_INCLUSIVE)};
        struct expansion chain;
        done = resolver_expand(&maker->resolver, maker->scopes.items[i], &chain, error);
        buffer_add_hex(&address, instruction.address);
        row.address = keep(assembly, &address);
        row.percent = percent_of(row.exclusive, total);
        if (done && (locate(maker, chain, &row) || !isnan(row.inclusive)))
            array_push(&assembly->rows, row);
    }
    array_free(&address);
    return done;
}

/* A compiler makes several loops of one, to vectorise or unroll it, or for each inlined call. */
static void number_copies(struct assembly *assembly) {
    struct id_map counts = {0}; /* by function and line */
    uint32_t *numbers = allocate(assembly->scopes.list.count, sizeof *numbers); /* by loop */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < assembly->rows.count; i++) {
            struct assembly_row *row = &assembly->rows.items[i];
            const struct scope *loop = scopes_get(&assembly->scopes, row->loop);
            if (!row->loop || !loop->line)
                continue;
            const uint64_t key[] = {(uintptr_t)row->host, loop->file, loop->line};
            uint32_t *count = id_map_place(
                &counts, hash_bytes((struct bytes){(const uint8_t *)key, sizeof key}, 0));
            if (!numbers[row->loop])
                numbers[row->loop] = ++*count;
            if (*count > 1)
                row->copy = numbers[row->loop];
        }
    }
    free(numbers);
    id_map_free(&counts);
}

bool assembly_make(struct assembly *assembly, struct metric_costs *costs, const char *function,
                   const struct resolver_options *options, struct error *error) {
    *assembly = (struct assembly){0};
    scopes_init(&assembly->scopes);
    struct assembly_maker maker = {assembly, costs, costs->tree,
                                   .row_of = allocate(cct_size(costs->tree), sizeof(uint32_t))};
    bool done = resolver_init(&maker.resolver, options, &assembly->scopes, error) &&
                choose_functions(&maker, function, error);
    if (done)
        find_sampled(&maker);
    if (done && maker.sampled.count == 0)
        done =
            fail(error, "no instruction of '%s' has cost; %s", function,
                 maker.is_gpu_code ? "only PC samples say which do, as from hpcrun -e gpu=nvidia,pc"
                                   : "only hpcrun's and perf's own files say which do");
    done = done && add_modules(&maker, error);
    if (done)
        add_costs(&maker);
    done = done && add_rows(&maker, error);
    number_copies(assembly);
    resolver_free(&maker.resolver);
    free(maker.is_chosen);
    free(maker.row_of);
    names_free(&maker.chosen_names);
    array_free(&maker.sampled);
    array_free(&maker.scopes);
    row_sums_free(&maker.sums);
    return done;
}

void assembly_free(struct assembly *assembly) {
    array_free(&assembly->rows);
    scopes_free(&assembly->scopes);
    frames_free(&assembly->frames);
    disassembly_free(&assembly->disassembly);
}
