/* Loops at known lines. The tests sample the calls of the functions in marks.c. */
#include "nests.h"

#include <stdlib.h>

static inline __attribute__((always_inline)) void sweep(void) {
    while (more())
        in_inlined_loop();
}

void nest(void) {
    before_loops();
    while (more()) {
        in_outer_loop();
        while (more())
            in_inner_loop();
        sweep();
        step();
    }
    after_loops();
}

void dispatch(void) {
    for (int choice = more(); choice; choice = more()) {
        switch (choice) {
        case 1:
            in_case();
            break;
        case 2:
            more();
            break;
        case 3:
            in_other_case();
            break;
        case 4:
            before_abort();
            abort();
        case 5:
            srand(5);
            break;
        case 6:
            srand((unsigned)more());
            break;
        }
    }
}

void tangle(void) {
    if (more())
        goto second;
first:
    in_first_entry();
    if (more() == 1)
        return;
second:
    in_second_entry();
    if (more() != 2)
        goto first;
}

int main(void) {
    nest();
    dispatch();
    tangle();
}
