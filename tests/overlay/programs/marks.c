/* Compiled apart from nests.c, so that no compiler can see what these do. */
#include "nests.h"

static volatile int count;

int more(void) {
    return count--;
}

#define MARK(name)                                                                                 \
    void name(void) {                                                                              \
        count += __LINE__;                                                                         \
    }

MARK(before_loops)
MARK(in_outer_loop)
MARK(in_inner_loop)
MARK(after_loops)
MARK(in_inlined_loop)
MARK(in_inlined_call)
MARK(in_case)
MARK(in_other_case)
MARK(before_abort)
MARK(in_first_entry)
MARK(in_second_entry)
