/* Names and source lines of functions, from a module's file or its separate debug file. Only local
 * files are read. Only the writer calls this; what it returns lasts as long as the process. */
#ifndef PROBE_SYMBOLS_H
#define PROBE_SYMBOLS_H

#include "callee.h"

/* Whatever is unknown is NULL or 0. */
struct symbol {
    const char *name; /* as the linker has it */
    const char *directory, *file;
    int line;
};

struct symbol symbols_find(struct module *module, uintptr_t address);

/* In a child that was forked while the writer was at work: forgets all that was being read. */
void symbols_abandon(void);

#endif
