/* How the static library learns of the end: as the last destructor of whatever it is linked into.
 */
#include "process_state.h"

__attribute__((destructor(101))) static void finish(void) {
    if (process_is_borrowed())
        process_finish_at_exit();
    else
        process_finish();
}
