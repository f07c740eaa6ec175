/* The parts of functions' and modules' names that survive a rebuild. */
#ifndef ANALYSIS_COMPARE_LASTING_NAMES_H
#define ANALYSIS_COMPARE_LASTING_NAMES_H

#include "base/buffer.h"

/* Appends a function's name without its symbol version and the suffixes of a compiler's clones.
 * PMPI_Send becomes MPI_Send. */
void buffer_add_lasting_name(struct buffer *text, const char *name);

/* Appends a lasting name without the numbers that a compiler counts up in a file or function, as in
 * "solve.0", "{lambda()#2}" and "f._omp_fn.3". Returns whether it is such a name. *ordinal orders
 * those of one stem. */
bool buffer_add_name_stem(struct buffer *stem, const char *name, int64_t *ordinal);

/* Addresses move with every build, so all nameless code of a module is one function. Appends its
 * name. */
void buffer_add_nameless(struct buffer *text, const char *module);

/* A module's path without directory and version, as "libm.so". Every copy of the vDSO is "vdso". */
struct bytes lasting_module_name(const char *module);

/* "free" for __GI___libc_free, and "pow" for __pow. */
const char *name_without_alias_prefix(const char *name);

/* Each release of HPCToolkit wraps other calls, under other names. */
bool module_is_measuring_library(const char *module);

#endif
