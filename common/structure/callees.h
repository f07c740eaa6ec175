/* Whether a direct call can have led to the function that was sampled below it. That tells a
 * rebuild in which two functions of like shape have changed places, so that every address still
 * fits. */
#ifndef STRUCTURE_CALLEES_H
#define STRUCTURE_CALLEES_H

#include "structure/code/code.h"
#include "structure/elf/function_table.h"
#include "structure/sites.h"

/* `target` is the call's, and `sampled` an address in the next frame of its call path. Frames may
 * be missing in between, after a tail call or for want of frame pointers, so whatever the target
 * calls fits too. `scratch` is overwritten. */
enum callee_fit callee_fit_of(const struct function_table *table, uint64_t target, uint64_t sampled,
                              struct code *scratch);

#endif
