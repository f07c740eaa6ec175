/* All threads do the same work. */
#include "busy.h"

CALLED void relax(void) {
#pragma omp parallel for
    for (int row = 0; row < 100; row++)
        BUSY(1.4);
}

int main(void) {
    for (int step = 0; step < 10; step++) {
        relax();
    }
    return 0;
}
