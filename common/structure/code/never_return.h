/* The functions of system libraries and language runtimes that never return, and are declared so.
 * A compiler puts unrelated code after their calls, which would pass for the way on and make false
 * loops. MPI_Abort() is not declared so: what follows its calls is the program's own way on. */
#ifndef STRUCTURE_CODE_NEVER_RETURN_H
#define STRUCTURE_CODE_NEVER_RETURN_H

#include <stdbool.h>

/* `name` is mangled. A suffix from '@' or '.' on, a version or the mark of a clone, is ignored. */
bool name_never_returns(const char *name);

#endif
