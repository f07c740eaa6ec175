/* How the shared library learns of the end. When it is preloaded, its destructor runs before those
 * of other libraries; an exit handler that is registered from there runs after them all. */
#include "process.h"

#include <stdlib.h>

static void finish(int status, void *unused) {
    (void)status;
    (void)unused;
    process_finish();
}

__attribute__((destructor)) static void finish_last(void) {
    if (on_exit(finish, NULL) != 0)
        process_finish();
}
