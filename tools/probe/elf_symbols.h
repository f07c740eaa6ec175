/* Names and source lines of functions, from a module's file or its separate debug file. Only local
 * files are read. Only the writer calls this; what it returns lasts as long as the process. */
#ifndef PROBE_ELF_SYMBOLS_H
#define PROBE_ELF_SYMBOLS_H

#include "callee.h"

/* Whatever is unknown is NULL or 0. Without debug information, only a static function that has
 * a namesake has a file. */
struct elf_function {
    const char *name; /* as the linker has it */
    const char *directory, *file;
    int line;
    bool is_ambiguous; /* only its address tells it from another function of the module */
};

/* Without a symbol version, or the suffix that link-time optimization gives a static name. */
size_t symbol_bare_length(const char *name);

struct elf_function symbols_find(struct loaded_module *module, uintptr_t address);

/* In a child that was forked while the writer was at work: forgets all that was being read. */
void symbols_abandon(void);

#endif
