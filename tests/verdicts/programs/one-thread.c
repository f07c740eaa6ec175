/* One thread that only computes. */
#include "busy.h"

CALLED void smooth(void) {
    BUSY(40);
}

CALLED void refine(void) {
    BUSY(15);
}

int main(void) {
    for (int step = 0; step < 10; step++) {
        smooth();
        refine();
    }
    return 0;
}
