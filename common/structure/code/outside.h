/* What the code outside a function does to its control flow: whether a callee returns, and where a
 * cold part jumps back. Each answer takes a bounded look at that code, and depends on the module
 * alone, not on the order of the questions. A zeroed struct is ready, and owns its memory. */
#ifndef STRUCTURE_CODE_OUTSIDE_H
#define STRUCTURE_CODE_OUTSIDE_H

#include "base/id_map.h"
#include "structure/code/code.h"

/* A search of all paths from one address. */
struct path_search {
    struct id_map starts; /* of runs of instructions; those from `done` on are still to follow */
    size_t done;
    struct cursor rest; /* of the current run */
    uint64_t address;
    unsigned steps_left;
    bool is_lost; /* it met unknown bytes, or took too long */
};

struct outside {
    struct code_module module;
    struct id_map by_name, by_code; /* verdicts on callees, by address */
    struct path_search callee, cold_part;
    ARRAY(uint64_t) called; /* by that callee */
    ARRAY(uint64_t) comebacks;
};

/* Forgets what it knew, if the module is another one than before. */
void outside_use(struct outside *outside, const struct code_module *module);

bool outside_call_returns(struct outside *outside, const struct instruction *call);

/* Code that does the work of an indirect jump or of a return, hidden from speculation. */
struct retpoline {
    enum instruction_kind kind; /* of what it stands for; 0 if this is none */
    unsigned target_register;
};

static inline bool may_start_retpoline(const struct instruction *instruction) {
    const uint64_t most_distance = 32;
    return instruction->kind == INSTRUCTION_CALL &&
           instruction->target - instruction->address < most_distance;
}

struct retpoline outside_retpoline(const struct outside *outside, uint64_t address);

/* Sets `comebacks` to the addresses in `function` where control returns after a jump out of it to
 * `target`. There are none unless that is in a cold part, and the function is not one itself. */
void outside_find_comebacks(struct outside *outside, const struct code_function *function,
                            uint64_t target);

/* Whether the function at `address` is named as a part of another: its cold part, or one of
 * its basic-block sections. */
bool outside_is_cold_part(const struct outside *outside, uint64_t address);

void outside_free(struct outside *outside);

#endif
