/* The targets of indirect jumps: switches through jump tables, and computed gotos. */
#ifndef STRUCTURE_CODE_JUMP_TABLES_H
#define STRUCTURE_CODE_JUMP_TABLES_H

#include "structure/code/flow.h"

/* Appends the known successors of the indirect jump `node` to `edges`, in any order, and lists it
 * in `open_jumps` if there may be more. A retpoline names its `target_register`; for a true jump
 * that is REGISTER_NONE. */
void jump_tables_follow(struct flow *flow, uint32_t node, unsigned target_register);

#endif
