/* What a module's own file says about its addresses, for a module without a structure file: DWARF
 * and then ELF symbols, the symbols of a kernel, or the names of logical frames. A file that cannot
 * be used gets one warning and says nothing, since the cost is still right without it. A binary
 * borrows the rules, and owns the strings of its chains. */
#ifndef STRUCTURE_BINARY_H
#define STRUCTURE_BINARY_H

#include "structure/chain.h"
#include "structure/paths.h"

struct binary;

/* NULL if the module's file is not found. DWARF is left out if the binary and its debug file
 * together have more bytes than `dwarf_limit`. */
struct binary *binary_open(const char *module, const struct path_rules *rules,
                           uint64_t dwarf_limit);

/* Whether there ought to be a file for the module where the rules allow a search. */
bool binary_is_expected(const char *module, const struct path_rules *rules);

/* Whether a measurement has kernel symbols of a host that the rules already find some for. */
bool binary_repeats_a_kernel(const char *measurement, const struct path_rules *rules);

/* The name that it shares with the files of other hosts or processes, or NULL. */
const char *binary_shared_name(const struct binary *binary);

/* Whether its chains stand for the instruction, rather than around it. */
bool binary_is_logical(const struct binary *binary);

/* Each fills an empty chain, or leaves it empty. */
void binary_find_code(struct binary *binary, uint64_t address, struct chain *chain);
void binary_find_variable(struct binary *binary, uint64_t address, struct chain *chain);

bool binary_is_kernel(const struct binary *binary);

/* False for a kernel if the rules now lead from the module to another file. */
bool binary_is_current(const struct binary *binary, const char *module,
                       const struct path_rules *rules);

/* Frees a kernel's symbols, of which each host has megabytes. If they are needed again after all,
 * they are read again, and then stay. */
void binary_rest(struct binary *binary);

/* After the last lookup: gives the warnings that had to wait. */
void binary_finish(const struct binary *binary);
void binary_free(struct binary *binary);

#endif
