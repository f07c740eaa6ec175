/* gfortran links a procedure of a module as __MODULE_MOD_NAME, which no demangler knows. */
#ifndef CCT_FORTRAN_NAMES_H
#define CCT_FORTRAN_NAMES_H

#include "base/text.h"

/* "solver::relax" for "__solver_MOD_relax", which the caller frees; NULL for any other name.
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
