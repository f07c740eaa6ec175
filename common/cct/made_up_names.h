/* The names that hpcstruct and these tools make up for code without a symbol or a source file.
 * Structure files and databases mark them in no other way, so they are known by their text. */
#ifndef CCT_MADE_UP_NAMES_H
#define CCT_MADE_UP_NAMES_H

#include "base/file.h"
#include "base/text.h"

#define UNKNOWN_PROCEDURE "<unknown procedure>"
#define UNKNOWN_FILE "<unknown file>"

/* An address or a module may follow, as in "<unknown procedure> 0x1a2b [libm.so.6]". */
static inline bool procedure_name_is_made_up(const char *name) {
    return text_starts_with(name, UNKNOWN_PROCEDURE);
}

/* Such as "[libc.so.6]", for a file or for all the functions of a binary that is missing. */
static inline bool name_is_of_module(const char *name) {
    return name[0] == '[' && text_ends_with(name, "]");
}

/* That, "<unknown file> [app]" and "<built-in>". */
static inline bool file_name_is_made_up(const char *name) {
    return name_is_of_module(name) ||
           (name[0] == '<' && (text_starts_with(name, "<unknown ") || text_ends_with(name, ">")));
}

/* What a profiler's code without a symbol is called: after its module, as "[libm.so.6]". The caller
 * frees it. */
static inline char *nameless_code_name(const char *module) {
    if (module[0] == '[')
        return copy_string(module);
    return format_string("[%s]", module[0] ? path_base(module) : "unknown");
}

/* gfortran links a procedure of a module as __MODULE_MOD_NAME, which no demangler knows. Gives
 * "solver::relax" for "__solver_MOD_relax", which the caller frees; NULL for any other name.
 * gfortran writes names in lower case, so that the separator cannot be part of one. */
static inline char *fortran_plain_name(const char *name) {
    static const char separator[] = "_MOD_";
    if (!text_starts_with(name, "__"))
        return NULL;
    const char *module = name + 2;
    const char *module_end = strstr(module, separator);
    if (!module_end || *module < 'a' || *module > 'z' || !module_end[strlen(separator)])
        return NULL;
    return format_string("%.*s::%s", (int)(module_end - module), module,
                         module_end + strlen(separator));
}

#endif
