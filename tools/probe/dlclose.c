/* The hooks know a function by its address, which the next library to be loaded may have too.
 * Standing in for dlclose is how the library learns of that at no cost to a call. */
#include "process_state.h"

#include <dlfcn.h>

/* NOLINTNEXTLINE(bugprone-reserved-identifier): glibc's own name, in a wholly static program */
extern int __dlclose(void *handle) __attribute__((weak));

/* Weak, so that a program may have its own. */
__attribute__((weak, visibility("default"))) int dlclose(void *handle) {
    int (*next)(void *) = __dlclose;
    if (!next)
        *(void **)&next = dlsym(RTLD_NEXT, "dlclose");
    if (!next)
        return -1;
    process_begin_unload();
    int result = next(handle);
    process_end_unload();
    return result;
}
