/* Finds what a binary has at the address of a site, and at the places that a structure file gives
 * for it. That is the evidence that structure/fit.h weighs. */
#ifndef STRUCTURE_LANDING_H
#define STRUCTURE_LANDING_H

#include "structure/code/code.h"
#include "structure/elf/function_table.h"
#include "structure/sites.h"

/* `code` is the function's, decoded. */
void land_in_function(const struct function_table *table, const struct function_bounds *function,
                      const struct code *code, struct site_span sites);

void land_outside_functions(const struct function_table *table, struct site *site);

#endif
