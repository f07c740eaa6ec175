/* Functions, inlined calls and lines from DWARF. A compilation unit is read when an address first
 * falls into it. The index borrows the Dwarf and the code ranges, and owns the strings of its
 * chains. */
#ifndef STRUCTURE_DEBUG_INFO_H
#define STRUCTURE_DEBUG_INFO_H

#include "structure/chain.h"
#include "structure/ranges.h"

#include <elfutils/libdw.h>

struct debug_info;

/* `code` tells real functions from those that the linker dropped. With `opens_split_units`, the
 * .dwo files that the units name are read too. */
struct debug_info *debug_info_create(Dwarf *dwarf, const struct ranges *code,
                                     bool opens_split_units);

/* Appends the function around the address and the calls inlined there, if it knows them. */
void debug_info_find_functions(struct debug_info *info, uint64_t address, struct chain *chain);

/* Appends the line, if it knows one. */
void debug_info_find_line(struct debug_info *info, uint64_t address, struct chain *chain);

/* Whether anything that was looked at could not be read. */
bool debug_info_is_damaged(const struct debug_info *info);

void debug_info_free(struct debug_info *info);

#endif
