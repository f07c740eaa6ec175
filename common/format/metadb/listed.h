/* Which contexts meta.db lists. trace.db is written before it, and relies on this: a listed context
 * keeps the id that it has in the stream. */
#ifndef FORMAT_METADB_LISTED_H
#define FORMAT_METADB_LISTED_H

#include "cct/cct.h"

/* meta.db leaves out guards, and instructions that lie in a line or function. */
bool metadb_lists_scope(const struct scope *scope);

/* The nearest context at or above this one that meta.db lists; the root for idle time. */
uint32_t metadb_listed_context(const struct cct *tree, uint32_t context);

#endif
