/* How the static library learns of the end: as the last destructor of whatever it is linked into.
 */
#include "process.h"

__attribute__((destructor(101))) static void finish(void) {
    process_finish();
}
