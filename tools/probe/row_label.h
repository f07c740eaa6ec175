/* What a function or region is called in a profile: `name [{file} {line,1}-{line,1}]`. TAU's rows
 * have no escapes, so whatever would break one is spelled \xHH. Only the writer calls this. */
#ifndef PROBE_ROW_LABEL_H
#define PROBE_ROW_LABEL_H

#include "callee.h"

/* Lasts as long as the process. NULL for want of memory. */
const char *label_of(callee *called);

/* Spells the byte of `text` at `at` so that it ends no line and completes no arrow. */
void label_spell(const char *text, const char *at, char spelling[static 5]);

#endif
