/* Which context a trace record names in each database. hpc-trace-rewrite runs before the emitter,
 * so both rely on this: the id in a written trace, like the `it` in experiment.xml and the id in
 * meta.db, is that context's id in the stream. */
#ifndef FORMAT_TRACE_CONTEXT_H
#define FORMAT_TRACE_CONTEXT_H

#include "cct/cct.h"

/* The context whose S element stands for this one: its line, or else itself. */
uint32_t xml_statement_context(const struct cct *tree, uint32_t context);

/* meta.db leaves out guards, and instructions that lie in a line or function. */
bool metadb_lists_scope(const struct scope *scope);

/* The nearest context at or above this one that meta.db lists; the root for idle time. */
uint32_t metadb_listed_context(const struct cct *tree, uint32_t context);

#endif
