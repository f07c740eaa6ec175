/* Walks the entries of a compilation unit for the calls that were inlined into some functions. */
#ifndef STRUCTURE_DWARF_INLINED_CALLS_H
#define STRUCTURE_DWARF_INLINED_CALLS_H

#include "structure/dwarf/line_table.h"

#include <elfutils/libdw.h>

/* Adds the calls and the functions' own names to the maps, whose strings then belong to the unit's
 * Dwarf. False if the unit is damaged. */
bool inlined_calls_read(Dwarf_Die *unit, struct line_table *table, const struct ranges *code,
                        const struct wanted_functions *wanted);

#endif
