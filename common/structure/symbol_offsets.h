/* Finds the addresses of sites that perf gave as a symbol and an offset. What perf prints as an
 * address is an offset in the file or an address in the process, depending on its version and on
 * whether there is a call graph; but the place within a page is the same in all three. A function
 * of that name at that place is the one that was sampled, wherever the module was loaded. */
#ifndef STRUCTURE_SYMBOL_OFFSETS_H
#define STRUCTURE_SYMBOL_OFFSETS_H

#include "structure/elf/symbols.h"
#include "structure/sites.h"

/* Gives each site that has a `symbol` its address, and clears `is_unlocated`. A site whose function
 * now lies elsewhere lands on no code, as a sign that the file was rebuilt. */
void symbol_offsets_locate(const struct elf_file *file, const struct symbols *symbols,
                           struct site *sites, size_t count);

#endif
