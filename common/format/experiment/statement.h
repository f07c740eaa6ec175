/* Which contexts are statements in experiment.xml. The traces are written before it, and rely on
 * this: the `it` of a statement is the id that its context has in the stream. */
#ifndef FORMAT_EXPERIMENT_STATEMENT_H
#define FORMAT_EXPERIMENT_STATEMENT_H

#include "cct/cct.h"

/* The context whose S element stands for this one: its line, or else itself. */
static inline uint32_t xml_statement_context(const struct cct *tree, uint32_t context) {
    uint32_t parent = cct_parent(tree, context);
    bool is_in_line = scope_is_enclosed_instruction(cct_scope(tree, context)) &&
                      cct_scope(tree, parent)->kind == SCOPE_LINE;
    return is_in_line ? parent : context;
}

#endif
