/* How the shared library learns of the end. When it is preloaded, its destructor runs before those
 * of other libraries; an exit handler that is registered from there runs after them all. */
#include "process_state.h"

__attribute__((destructor)) static void finish_last(void) {
    if (!process_finish_at_exit())
        process_finish();
}
