#include "format/perf/text/stacks.h"

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "cct/made_up_names.h"
#include "format/perf/text/frame.h"

#define JIT_MODULE "[JIT]"
#define UNKNOWN_NAME "[unknown]"

/* How the thread came to leave a frame. */
enum departure {
    DEPARTURE_NONE, /* the sample was taken there */
    DEPARTURE_CALL, /* the address is the one to return to */
    DEPARTURE_TRAP, /* into the kernel, which returns to the very address */
    DEPARTURES,
};

struct perf_known_frame {
    uint64_t address, offset;
    uint32_t name, module;
    uint32_t function;                 /* its scope as a called one; 0 until the line is parsed */
    uint32_t instructions[DEPARTURES]; /* scopes; 0 until made */
    uint8_t signs;
    bool is_inlined, is_in_file, is_in_kernel, is_jit_chain;
};

/* A called frame and those inlined in it share `called`, the id of the former's line. */
struct perf_placed_frame {
    uint32_t line, called, context;
};

/* Each process has files of its own for the code that it generates, yet the code is the same. */
static bool is_jit_module(const char *module) {
    const char *base = path_base(module);
    return (text_starts_with(base, "perf-") && text_ends_with(base, ".map")) ||
           (text_starts_with(base, "jitted-") && text_ends_with(base, ".so")) ||
           text_starts_with(module, JIT_MODULE);
}

static unsigned signs_of(const char *name, const char *module) {
    if (text_starts_with(path_base(module), "libmpi") || text_starts_with(name, "PMPI_"))
        return PERF_SIGN_MPI;
    bool starts_process = strcmp(name, "main") == 0 || strcmp(name, "_start") == 0 ||
                          text_starts_with(name, "__libc_start_");
    return starts_process     ? PERF_SIGN_MAIN_THREAD
           : module[0] == '/' ? perf_signs_of_file(module)
                              : 0;
}

static uint32_t name_of(struct perf_stacks *stacks, struct bytes symbol, const char *module) {
    struct names *names = &stacks->tree->scopes->names;
    if (symbol.size)
        return names_add_bytes(names, symbol);
    char *name = nameless_code_name(module);
    uint32_t id = names_add(names, name);
    free(name);
    return id;
}

static uint32_t function_scope(struct scopes *scopes, uint32_t name, uint32_t module,
                               enum relation relation) {
    return perf_function_scope(scopes, bytes_of_string(names_get(&scopes->names, name)), module,
                               relation);
}

static struct perf_known_frame learn_frame(struct perf_stacks *stacks,
                                           const struct perf_frame *frame) {
    struct scopes *scopes = stacks->tree->scopes;
    struct perf_known_frame known = {.address = frame->address,
                                     .offset = frame->offset,
                                     .module = names_add_bytes(&scopes->names, frame->module),
                                     .is_inlined = frame->is_inlined,
                                     .is_in_kernel = frame->address >> 63};
    if (is_jit_module(names_get(&scopes->names, known.module))) {
        known.module = names_add(&scopes->names, JIT_MODULE);
        known.is_jit_chain = bytes_contain(frame->symbol, "->");
    }
    const char *module = names_get(&scopes->names, known.module);
    known.name = name_of(stacks, frame->symbol, module);
    known.is_in_file = frame->has_offset && frame->symbol.size && !known.is_in_kernel &&
                       module[0] == '/' && !text_ends_with(module, " (deleted)");
    known.signs = (uint8_t)signs_of(names_get(&scopes->names, known.name), module);
    /* perf also calls a function inlined whose symbol has another name, and then gives no module.
     */
    uint32_t shown = known.is_inlined ? names_add(&scopes->names, UNKNOWN_NAME) : known.module;
    known.function = function_scope(scopes, known.name, shown, RELATION_CALLED);
    return known;
}

bool perf_stacks_push(struct perf_stacks *stacks, struct bytes line) {
    uint32_t id = names_add_bytes(&stacks->lines, line);
    array_extend(&stacks->frames, (size_t)id + 1);
    if (!stacks->frames.items[id].function) {
        struct perf_frame frame;
        if (!perf_parse_frame(line, &frame))
            return false;
        stacks->frames.items[id] = learn_frame(stacks, &frame);
    }
    array_push(&stacks->pushed, id);
    return true;
}

void perf_stacks_push_sampled(struct perf_stacks *stacks, struct bytes rest, struct bytes event) {
    uint32_t id = names_add_bytes(&stacks->rests, rest);
    array_extend(&stacks->rest_lines, (size_t)id + 1);
    uint32_t *line = &stacks->rest_lines.items[id];
    if (*line)
        array_push(&stacks->pushed, *line);
    else if (perf_stacks_push(stacks, perf_find_frame(rest, event)))
        *line = array_last(&stacks->pushed);
}

void perf_stacks_mark_inlined(struct perf_stacks *stacks) {
    if (stacks->pushed.count == 0 || stacks->frames.items[array_last(&stacks->pushed)].is_inlined)
        return;
    char *line =
        format_string("%s (inlined)", names_get(&stacks->lines, array_last(&stacks->pushed)));
    stacks->pushed.count--;
    perf_stacks_push(stacks, bytes_of_string(line));
    free(line);
}

/* Java's agents write "OUTER->INNER" for inlined methods. */
static uint32_t add_jit_chain(struct cct *tree, uint32_t context,
                              const struct perf_known_frame *frame) {
    struct bytes chain = bytes_of_string(cct_name(tree, frame->name));
    enum relation relation = RELATION_CALLED;
    for (bool has_more = true; has_more; relation = RELATION_INLINED) {
        struct bytes method = chain;
        has_more = take_until(&chain, "->", &method);
        uint32_t name = names_add_bytes(&tree->scopes->names, bytes_trim(method));
        if (name)
            context = cct_child(tree, context,
                                function_scope(tree->scopes, name, frame->module, relation));
    }
    return context;
}

static uint32_t instruction_scope(struct perf_stacks *stacks, const struct perf_known_frame *frame,
                                  enum departure departure) {
    struct scopes *scopes = stacks->tree->scopes;
    uint64_t step_back = departure == DEPARTURE_CALL && frame->offset > 0;
    stacks->text.count = 0;
    buffer_add_text(&stacks->text, names_get(&scopes->names, frame->name));
    buffer_add_u8(&stacks->text, '+');
    buffer_add_hex(&stacks->text, frame->offset - step_back);
    struct scope scope = {.kind = SCOPE_INSTRUCTION,
                          .relation = RELATION_ENCLOSED,
                          .role = departure == DEPARTURE_NONE ? ROLE_SAMPLE : ROLE_CALL,
                          .module = frame->module,
                          .address = frame->address - step_back};
    scope.symbol = names_add_bytes(&scopes->names, buffer_bytes(&stacks->text));
    return scopes_add(scopes, scope);
}

static uint32_t add_instruction(struct perf_stacks *stacks, struct perf_placed_frame placed,
                                enum departure departure) {
    struct perf_known_frame *frame = &stacks->frames.items[placed.called];
    if (!frame->is_in_file)
        return placed.context;
    if (!frame->instructions[departure])
        frame->instructions[departure] = instruction_scope(stacks, frame, departure);
    return cct_child(stacks->tree, placed.context, frame->instructions[departure]);
}

static struct perf_placed_frame place_frame(struct perf_stacks *stacks, uint32_t line) {
    struct cct *tree = stacks->tree;
    const struct perf_known_frame *frame = &stacks->frames.items[line];
    uint32_t parent = CCT_ROOT;
    if (stacks->placed.count) {
        struct perf_placed_frame outer = array_last(&stacks->placed);
        const struct perf_known_frame *called = &stacks->frames.items[outer.called];
        if (frame->is_inlined && frame->address == called->address) {
            uint32_t module = scopes_get(tree->scopes, called->function)->module;
            uint32_t scope = function_scope(tree->scopes, frame->name, module, RELATION_INLINED);
            return (struct perf_placed_frame){line, outer.called,
                                              cct_child(tree, outer.context, scope)};
        }
        parent =
            add_instruction(stacks, outer, frame->is_in_kernel ? DEPARTURE_TRAP : DEPARTURE_CALL);
    }
    uint32_t context = frame->is_jit_chain ? add_jit_chain(tree, parent, frame)
                                           : cct_child(tree, parent, frame->function);
    return (struct perf_placed_frame){line, line, context};
}

uint32_t perf_stacks_finish(struct perf_stacks *stacks, unsigned *signs) {
    struct cct *tree = stacks->tree;
    if (stacks->pushed.count == 0)
        return cct_child(tree, CCT_ROOT,
                         scopes_add(tree->scopes, (struct scope){.kind = SCOPE_UNKNOWN}));
    size_t depth = 0;
    for (; stacks->pushed.count; depth++) {
        uint32_t line = stacks->pushed.items[--stacks->pushed.count];
        *signs |= stacks->frames.items[line].signs;
        if (depth < stacks->placed.count && stacks->placed.items[depth].line == line)
            continue;
        stacks->placed.count = depth;
        struct perf_placed_frame placed = place_frame(stacks, line);
        array_push(&stacks->placed, placed);
    }
    return add_instruction(stacks, stacks->placed.items[depth - 1], DEPARTURE_NONE);
}

void perf_stacks_free(struct perf_stacks *stacks) {
    names_free(&stacks->lines);
    names_free(&stacks->rests);
    array_free(&stacks->rest_lines);
    array_free(&stacks->frames);
    array_free(&stacks->pushed);
    array_free(&stacks->placed);
    array_free(&stacks->text);
}
