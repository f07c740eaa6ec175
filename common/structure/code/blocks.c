#include "structure/code/blocks.h"

#include "base/file.h"

/* An instruction that does floating-point arithmetic. */
struct arithmetic {
    uint32_t piece;
    uint32_t instruction;
    struct operation operation;
};

/* An innermost loop, or a block outside all such loops, that has arithmetic. Two pieces are copies
 * of one source if they have mostly the same steps: the same kinds of operation at the same lines.
 */
struct code_piece {
    size_t first, end; /* in `arithmetic` */
    size_t first_step, step_count;
    bool has_steps;
    bool is_vector_loop;
    enum loop_copy copy; /* that it is, if it is one */
};

static struct operation operation_of(const struct blocks *blocks, size_t instruction) {
    const struct code *code = blocks->code;
    size_t offset = code->instructions.items[instruction].address - code->function.address;
    return instruction_operation(
        blocks->module->architecture,
        (struct bytes){code->bytes.data + offset, code->bytes.size - offset});
}

/* A call ends no block, since what follows it runs as often. */
static void mark_blocks(struct blocks *blocks) {
    const struct code *code = blocks->code;
    const struct instruction *instructions = code->instructions.items;
    array_extend(&blocks->is_first, code->instructions.count + 1);
    bool *is_first = blocks->is_first.items;
    is_first[0] = is_first[code->instructions.count] = true;
    for (size_t i = 0; i < code->instructions.count; i++) {
        const struct instruction *at = &instructions[i];
        if (at->kind == INSTRUCTION_PLAIN || at->kind == INSTRUCTION_NOP || instruction_is_call(at))
            continue;
        is_first[i + 1] = true;
        const struct instruction *target =
            instruction_is_direct(at) ? code_instruction_at(code, at->target) : NULL;
        if (target)
            is_first[target - instructions] = true;
    }
}

void blocks_start(struct blocks *blocks, struct code *code, const struct code_module *module,
                  struct position_finder positions) {
    blocks->code = code;
    blocks->module = module;
    blocks->positions = positions;
    blocks->is_first.count = blocks->first = blocks->end = 0;
    blocks->has_looked_for_copies = !positions.find;
    blocks->arithmetic.count = blocks->pieces.count = blocks->steps.count = 0;
}

/* Of equally common widths, the wider. */
static uint32_t commonest_width(const uint32_t counts[], size_t count) {
    size_t best = 0;
    for (size_t i = 0; i < count; i++)
        best = counts[i] && counts[i] >= counts[best] ? i : best;
    return counts[best] ? 1U << best : 0;
}

static struct block_mix count_operations(const struct blocks *blocks, size_t first, size_t end) {
    enum {
        WIDTHS = 11 /* by their logarithms */
    };
    uint32_t floating[WIDTHS] = {0};
    uint32_t integer[WIDTHS] = {0};
    struct block_mix mix = {.instructions = (uint32_t)(end - first)};
    for (size_t i = first; i < end; i++) {
        struct operation operation = operation_of(blocks, i);
        if (operation_is_floating(operation) && !operation.bits) {
            mix.scalar++;
        } else if (operation_is_floating(operation)) {
            mix.vector++;
            floating[__builtin_ctz(operation.bits)]++;
        } else if (operation.kind == OPERATION_INTEGER_VECTOR && operation.bits) {
            mix.integer++;
            integer[__builtin_ctz(operation.bits)]++;
        }
    }
    mix.bits = commonest_width(mix.vector ? floating : integer, WIDTHS);
    return mix;
}

/* False if none of it is done on vectors. */
static bool list_arithmetic(struct blocks *blocks) {
    bool has_vectors = false;
    for (uint32_t i = 0; i < blocks->code->instructions.count; i++) {
        struct operation operation = operation_of(blocks, i);
        if (!operation_is_floating(operation))
            continue;
        array_push(&blocks->arithmetic, (struct arithmetic){0, i, operation});
        has_vectors |= operation.bits != 0;
    }
    return has_vectors;
}

static int compare_arithmetic(const void *left, const void *right) {
    const struct arithmetic *a = left;
    const struct arithmetic *b = right;
    return a->piece != b->piece ? COMPARE(a->piece, b->piece)
                                : COMPARE(a->instruction, b->instruction);
}

/* Innermost loops keep their numbers, and blocks get those after all loops. */
static void sort_into_pieces(struct blocks *blocks) {
    const struct code *code = blocks->code;
    bool *has_subloop = allocate(code->loops.count, sizeof *has_subloop);
    for (size_t loop = 0; loop < code->loops.count; loop++)
        has_subloop[code->loops.items[loop].parent] = true;
    uint32_t block = (uint32_t)code->loops.count;
    for (size_t i = 0, passed = 0; i < blocks->arithmetic.count; i++) {
        struct arithmetic *at = &blocks->arithmetic.items[i];
        for (; passed <= at->instruction; passed++)
            block += blocks->is_first.items[passed];
        uint32_t loop = code->instructions.items[at->instruction].loop;
        at->piece = has_subloop[loop] ? block : loop;
    }
    free(has_subloop);
    array_sort(&blocks->arithmetic, compare_arithmetic);
}

/* A loop that only packs a few values, such as x and y but not z, is no vector loop. */
static struct code_piece make_piece(const struct blocks *blocks, size_t first) {
    const struct arithmetic *list = blocks->arithmetic.items;
    struct code_piece piece = {first, .end = first};
    size_t vectors = 0;
    size_t scalars = 0;
    size_t additions = 0;
    bool is_ordered = false;
    for (; piece.end < blocks->arithmetic.count && list[piece.end].piece == list[first].piece;
         piece.end++) {
        struct operation operation = list[piece.end].operation;
        vectors += operation.bits != 0;
        scalars += operation.bits == 0;
        additions += operation.bits == 0 && operation.kind == OPERATION_ADD;
        is_ordered |= operation.kind == OPERATION_ORDERED_SUM;
    }
    bool is_loop = list[first].piece < blocks->code->loops.count;
    is_ordered = (is_ordered && scalars >= vectors) || (additions == scalars && scalars > vectors);
    piece.copy = !vectors ? COPY_SCALAR : is_ordered ? COPY_ORDERED_SUM : COPY_VECTOR;
    piece.is_vector_loop = is_loop && vectors && (is_ordered || vectors > 2 * scalars);
    return piece;
}

static struct source_position position_of(const struct blocks *blocks, size_t instruction) {
    uint64_t address = blocks->code->instructions.items[instruction].address;
    return blocks->positions.find(blocks->positions.self, address);
}

/* One copy may fuse a multiplication and an addition that another keeps apart. */
static void list_steps(struct blocks *blocks, struct code_piece *piece) {
    if (piece->has_steps)
        return;
    piece->has_steps = true;
    piece->first_step = blocks->steps.count;
    for (size_t i = piece->first; i < piece->end; i++) {
        uint64_t key = position_of(blocks, blocks->arithmetic.items[i].instruction).key << 4;
        unsigned kind = blocks->arithmetic.items[i].operation.kind;
        if (key && kind == OPERATION_MULTIPLY_ADD)
            array_push(&blocks->steps, key | OPERATION_MULTIPLY);
        bool adds = kind == OPERATION_MULTIPLY_ADD || kind == OPERATION_ORDERED_SUM;
        if (key)
            array_push(&blocks->steps, key | (adds ? OPERATION_ADD : kind));
    }
    size_t count = blocks->steps.count - piece->first_step;
    if (count == 0)
        return;
    uint64_t *steps = blocks->steps.items + piece->first_step;
    qsort(steps, count, sizeof *steps, compare_u64);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || steps[i] != steps[i - 1])
            steps[piece->step_count++] = steps[i];
    }
    blocks->steps.count = piece->first_step + piece->step_count;
}

static uint32_t loop_of(const struct blocks *blocks, const struct code_piece *piece) {
    return blocks->arithmetic.items[piece->first].piece;
}

/* The first exit after the arithmetic has the line of the loop's condition. */
static void note_condition(struct blocks *blocks, const struct code_piece *piece) {
    const struct code *code = blocks->code;
    size_t at = blocks->arithmetic.items[piece->end - 1].instruction;
    while (at + 1 < code->instructions.count && !code->instructions.items[at].loops_left &&
           code->instructions.items[at + 1].loop == loop_of(blocks, piece))
        at++;
    uint64_t key = code->instructions.items[at].loops_left ? position_of(blocks, at).key : 0;
    if (key && !id_map_get(&blocks->conditions, key))
        *id_map_place(&blocks->conditions, key) = (uint32_t)blocks->pieces.count;
}

/* False if there are none. */
static bool find_vector_loops(struct blocks *blocks) {
    if (blocks->has_looked_for_copies)
        return blocks->pieces.count && blocks->vector_loops.entries.count;
    blocks->has_looked_for_copies = true;
    if (!list_arithmetic(blocks))
        return false;
    if (blocks->code->loops.count == 1)
        code_find_loops(blocks->code, blocks->module);
    sort_into_pieces(blocks);
    id_map_clear(&blocks->vector_loops);
    id_map_clear(&blocks->conditions);
    array_extend(&blocks->piece_numbers, blocks->code->instructions.count);
    for (size_t first = 0; first < blocks->arithmetic.count;) {
        array_push(&blocks->pieces, make_piece(blocks, first));
        struct code_piece *piece = &array_last(&blocks->pieces);
        if (piece->is_vector_loop) {
            list_steps(blocks, piece);
            note_condition(blocks, piece);
        }
        for (size_t i = 0; i < piece->step_count; i++) {
            uint32_t *known =
                id_map_place(&blocks->vector_loops, blocks->steps.items[piece->first_step + i]);
            *known = *known ? *known : (uint32_t)blocks->pieces.count;
        }
        for (; first < piece->end; first++)
            blocks->piece_numbers.items[blocks->arithmetic.items[first].instruction] =
                (uint32_t)blocks->pieces.count - 1;
    }
    return blocks->vector_loops.entries.count > 0;
}

/* Whether they share more than half of all the steps that either has. */
static bool are_copies(const struct blocks *blocks, const struct code_piece *a,
                       const struct code_piece *b) {
    const uint64_t *steps = blocks->steps.items;
    size_t shared = 0;
    for (size_t i = 0; i < a->step_count; i++)
        shared += bsearch(&steps[a->first_step + i], steps + b->first_step, b->step_count,
                          sizeof *steps, compare_u64) != NULL;
    return 2 * shared > a->step_count + b->step_count - shared;
}

/* The vector loop that the piece is a copy of, which may be itself; or NULL. */
static const struct code_piece *find_original(struct blocks *blocks, struct code_piece *piece) {
    const size_t most_tries = 16;
    list_steps(blocks, piece);
    for (size_t i = 0; i < MIN(piece->step_count, most_tries); i++) {
        uint32_t number =
            id_map_get(&blocks->vector_loops, blocks->steps.items[piece->first_step + i]);
        if (number && are_copies(blocks, piece, &blocks->pieces.items[number - 1]))
            return &blocks->pieces.items[number - 1];
    }
    return piece->is_vector_loop ? piece : NULL;
}

/* False if its place is unknown. */
static bool note_original(struct blocks *blocks, const struct code_piece *original,
                          struct block_mix *mix) {
    size_t first = blocks->arithmetic.items[original->first].instruction;
    struct source_position loop = position_of(blocks, first);
    if (!loop.loop_file || !loop.loop_line)
        return false;
    blocks->loop_name.count = 0;
    buffer_printf(&blocks->loop_name, "%s:%u", path_base(loop.loop_file), loop.loop_line);
    mix->loop = buffer_text(&blocks->loop_name);
    mix->original = blocks->code->instructions.items[first].address;
    return true;
}

/* With very few trips the samples may all fall into the tests around a loop's copies. These branch
 * on the line of its condition, and lie directly in the code around it. */
static void note_set_up(struct blocks *blocks, struct block_mix *mix) {
    const struct code *code = blocks->code;
    const struct instruction *last = &code->instructions.items[blocks->end - 1];
    if (last->kind != INSTRUCTION_BRANCH || !find_vector_loops(blocks))
        return;
    uint32_t number = id_map_get(&blocks->conditions, position_of(blocks, blocks->end - 1).key);
    const struct code_piece *original = number ? &blocks->pieces.items[number - 1] : NULL;
    if (original && last->loop == code->loops.items[loop_of(blocks, original)].parent &&
        note_original(blocks, original, mix))
        mix->copy = COPY_SET_UP;
}

static void note_copy(struct blocks *blocks, struct block_mix *mix) {
    if (!find_vector_loops(blocks))
        return;
    size_t first = blocks->first;
    while (!operation_is_floating(operation_of(blocks, first)))
        first++;
    struct code_piece *piece = &blocks->pieces.items[blocks->piece_numbers.items[first]];
    const struct code_piece *original = find_original(blocks, piece);
    if (!original || !note_original(blocks, original, mix))
        return;
    mix->copy = piece->copy;
    /* The remainder of an ordered sum is no less ordered for being scalar. */
    if (original->copy == COPY_ORDERED_SUM)
        mix->copy = COPY_ORDERED_SUM;
    else if (piece->copy == COPY_ORDERED_SUM && !piece->is_vector_loop)
        mix->copy = COPY_VECTOR;
}

static void enter_block(struct blocks *blocks, size_t instruction) {
    if (blocks->is_first.count == 0)
        mark_blocks(blocks);
    for (blocks->first = instruction; !blocks->is_first.items[blocks->first];)
        blocks->first--;
    for (blocks->end = instruction + 1; !blocks->is_first.items[blocks->end];)
        blocks->end++;
    blocks->last = count_operations(blocks, blocks->first, blocks->end);
    if (blocks->last.scalar || blocks->last.vector)
        note_copy(blocks, &blocks->last);
    else
        note_set_up(blocks, &blocks->last);
}

static enum slow_operation slowness_of(struct operation operation) {
    if (operation.kind == OPERATION_DIVIDE || operation.kind == OPERATION_INTEGER_DIVIDE)
        return SLOW_DIVISION;
    return operation.kind == OPERATION_GATHER ? SLOW_GATHER : SLOW_NONE;
}

bool blocks_find_mix(struct blocks *blocks, uint64_t address, struct block_mix *mix) {
    const struct instruction *found = code_instruction_at(blocks->code, address);
    if (!found || found->address != address)
        return false;
    size_t instruction = (size_t)(found - blocks->code->instructions.items);
    if (instruction < blocks->first || instruction >= blocks->end)
        enter_block(blocks, instruction);
    *mix = blocks->last;
    /* An interrupt comes when the slow instruction has finished; a precise sample names it. */
    if (instruction > blocks->first)
        mix->at = slowness_of(operation_of(blocks, instruction - 1));
    if (!mix->at)
        mix->at = slowness_of(operation_of(blocks, instruction));
    return true;
}

void blocks_free(struct blocks *blocks) {
    array_free(&blocks->is_first);
    array_free(&blocks->arithmetic);
    array_free(&blocks->pieces);
    array_free(&blocks->piece_numbers);
    array_free(&blocks->steps);
    id_map_free(&blocks->vector_loops);
    id_map_free(&blocks->conditions);
    array_free(&blocks->loop_name);
}
