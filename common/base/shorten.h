/* Shortens the names of functions by leaving out what says least. */
#ifndef BASE_SHORTEN_H
#define BASE_SHORTEN_H

#include "base/buffer.h"

#define NAME_GAP ".." /* stands for what was left out */
#define INLINED_MARK " (inlined)"
#define SHORT_INLINED_MARK " [I]"

/* Drops the hashes that Rust makes anew for each version of a package: "::h0123456789abcdef" at the
 * end, and "[0123456789abcdef]" after the name of a crate. */
void name_drop_hashes(char *name);

/* Drops "(anonymous namespace)::", and turns " [clone ._omp_fn.0]" into "._omp_fn.0", as in C. */
void name_drop_filler(struct buffer *name);

/* While the name has more than `length` bytes: drops the filler, empties
 * its template arguments, then its parameters, then drops its return type and outer namespaces,
 * then the empty brackets at its end, and at last a Fortran procedure's module. Brackets stay
 * balanced. It may still be longer. */
void name_shorten(struct buffer *name, size_t length);

#endif
