#include "structure/callees.h"

enum {
    MOST_FUNCTIONS = 16,
    LARGEST_FUNCTION = 1 << 16, /* bytes; with the above, it bounds the work for one call */
    LEAST_SHAPE = 8,            /* instructions: shorter functions are alike by chance */
};

/* The functions that a call can lead to, by direct calls and jumps. */
struct callee_search {
    const struct function_table *table;
    struct unwind_entry functions[MOST_FUNCTIONS];
    size_t count;
    bool is_open;       /* it can lead to others too */
    bool calls_library; /* which might call back */
};

static void decode(struct code *code, const struct function_table *table,
                   const struct unwind_entry *extent) {
    uint64_t size = extent->end - extent->start;
    code_decode(code, &table->code,
                (struct code_function){extent->start, .size = MIN(size, LARGEST_FUNCTION)});
    code->is_whole &= size <= LARGEST_FUNCTION;
}

static void add_callee(struct callee_search *search, uint64_t address, bool is_call) {
    struct function_bounds function;
    if (!function_table_find(search->table, address, &function) || function.is_stub) {
        bool is_library_call = is_call && code_stub_slot(&search->table->code, address);
        search->calls_library |= is_library_call;
        search->is_open |= !is_library_call;
        return;
    }
    for (size_t i = 0; i < search->count; i++) {
        if (search->functions[i].start == function.extent.start)
            return;
    }
    if (search->count < MOST_FUNCTIONS)
        search->functions[search->count++] = function.extent;
    else
        search->is_open = true;
}

static void add_callees_of(struct callee_search *search, const struct code *code) {
    /* Code that was written by hand may run on into the next function. */
    search->is_open |= !code->is_whole || code->instructions.count == 0 ||
                       array_last(&code->instructions).kind == INSTRUCTION_PLAIN ||
                       instruction_is_conditional(&array_last(&code->instructions));
    for (size_t i = 0; !search->is_open && i < code->instructions.count; i++) {
        const struct instruction *at = &code->instructions.items[i];
        uint64_t offset = at->target - code->function.address;
        bool is_indirect =
            at->kind == INSTRUCTION_INDIRECT_CALL || at->kind == INSTRUCTION_INDIRECT_JUMP;
        bool is_retpoline = at->kind == INSTRUCTION_CALL && offset && offset < code->function.size;
        if (is_indirect || is_retpoline)
            search->is_open = true;
        else if (instruction_is_direct(at) && offset >= code->function.size)
            add_callee(search, at->target, at->kind == INSTRUCTION_CALL);
    }
}

/* Of the lengths and kinds of its instructions; 0 for a short function. */
static uint64_t hash_shape(const struct code *code) {
    uint64_t hash = 0;
    for (size_t i = 0; i < code->instructions.count; i++) {
        const uint8_t shape[] = {code->instructions.items[i].length,
                                 code->instructions.items[i].kind};
        hash = hash_bytes((struct bytes){shape, sizeof shape}, hash);
    }
    return code->instructions.count >= LEAST_SHAPE ? hash : 0;
}

static bool are_twins(const struct function_table *table, const struct unwind_entry *one,
                      const struct unwind_entry *other, struct code *scratch) {
    if (one->end - one->start != other->end - other->start)
        return false;
    decode(scratch, table, one);
    uint64_t shape = hash_shape(scratch);
    decode(scratch, table, other);
    return shape && shape == hash_shape(scratch);
}

enum callee_fit callee_fit_of(const struct function_table *table, uint64_t target, uint64_t sampled,
                              struct code *scratch) {
    struct function_bounds callee;
    struct callee_search search = {.table = table};
    if (!function_table_find(table, sampled, &callee) || callee.is_stub)
        return CALLEE_FITS;
    add_callee(&search, target, false);
    for (size_t i = 0; i < search.count && !search.is_open; i++) {
        if (search.functions[i].start == callee.extent.start)
            return CALLEE_FITS;
        decode(scratch, table, &search.functions[i]);
        add_callees_of(&search, scratch);
    }
    if (search.is_open)
        return CALLEE_FITS;
    if (are_twins(table, &search.functions[0], &callee.extent, scratch))
        return CALLEE_IS_TWIN;
    return search.calls_library ? CALLEE_FITS : CALLEE_MISFITS;
}
