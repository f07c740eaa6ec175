/* The basic blocks of a function: what each computes, and which are copies of a loop that the
 * compiler vectorised. Zeroed blocks are ready. They own their arrays, are reused from one function
 * to the next by one thread, and look only at the code that a question needs. */
#ifndef STRUCTURE_CODE_BLOCKS_H
#define STRUCTURE_CODE_BLOCKS_H

#include "base/id_map.h"
#include "structure/code/code.h"
#include "structure/code/operation.h"

/* Where an instruction was written. */
struct source_position {
    uint64_t key;          /* stands for its line and the inlined calls around that; 0 if unknown */
    const char *loop_file; /* of the innermost loop around it, or NULL */
    uint32_t loop_line;
};

/* Adds a line to a key, which starts as 0. `file` is any number that stands for the file. */
static inline uint64_t source_key(uint64_t key, uint64_t file, uint32_t line) {
    const uint64_t place[] = {file, line};
    return hash_bytes((struct bytes){(const uint8_t *)place, sizeof place}, key);
}

struct position_finder {
    struct source_position (*find)(void *self, uint64_t address);
    void *self;
};

struct blocks {
    struct code *code;
    const struct code_module *module;
    struct position_finder positions;
    ARRAY(bool) is_first;  /* by instruction: whether a block starts there */
    size_t first, end;     /* the instructions of the block that was last asked for, */
    struct block_mix last; /* and its mix */

    /* Filled when the first block is asked for that may belong to a vector loop. */
    bool has_looked_for_copies;
    ARRAY(struct arithmetic) arithmetic;
    ARRAY(struct code_piece) pieces;
    ARRAY(uint32_t) piece_numbers; /* by instruction, if that does arithmetic */
    ARRAY(uint64_t) steps;
    struct id_map vector_loops; /* by a step: the first piece that is one and has it, plus 1 */
    struct id_map conditions;   /* likewise, by the key of the line that ends such a loop */
    struct buffer loop_name;
};

/* `code` is decoded. Its loops are found if they are needed and it has none. Without
 * `positions.find` no copies are told apart. All is borrowed until the next start. */
void blocks_start(struct blocks *blocks, struct code *code, const struct code_module *module,
                  struct position_finder positions);

/* The mix for a sample at that address, valid until the next call. False if no instruction starts
 * there. Rising addresses are the quickest. */
bool blocks_find_mix(struct blocks *blocks, uint64_t address, struct block_mix *mix);

void blocks_free(struct blocks *blocks);

#endif
