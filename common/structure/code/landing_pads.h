/* Reads a function's exception table (LSDA) for the places where the unwinder resumes it. */
#ifndef STRUCTURE_CODE_LANDING_PADS_H
#define STRUCTURE_CODE_LANDING_PADS_H

#include "structure/code/flow.h"

/* Sets is_landing_pad. A table in another form than gcc's and clang's marks nothing. */
void landing_pads_mark(struct flow *flow);

#endif
