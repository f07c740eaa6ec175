/* The demangler of GCC's libiberty. Its own header is <libiberty/demangle.h> on Debian and
 * <demangle.h> on Red Hat and SUSE, and conda-forge's compiler has the library without it. */
#ifndef BASE_LIBIBERTY_H
#define BASE_LIBIBERTY_H

enum {
    DMGL_PARAMS = 1 << 0,   /* show a function's parameters */
    DMGL_ANSI = 1 << 1,     /* and const and volatile */
    DMGL_VERBOSE = 1 << 3,  /* spell out the standard library's abbreviations */
    DMGL_RET_DROP = 1 << 6, /* leave out the return type */
};

/* The caller frees the result, which is NULL for a name that is not mangled. The second knows only
 * C++, and has no global state. */
char *cplus_demangle(const char *mangled, int options);
char *cplus_demangle_v3(const char *mangled, int options);

#endif
