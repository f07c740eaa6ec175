/* A triangular loop is scheduled statically. The loop of relax is even. */
#include "busy.h"

CALLED void relax(void) {
#pragma omp parallel for
    for (int row = 0; row < 100; row++)
        BUSY(0.4);
}

CALLED void eliminate(void) {
#pragma omp parallel for schedule(static)
    for (int row = 0; row < 100; row++)
        BUSY(row * 0.016);
}

int main(void) {
    for (int step = 0; step < 10; step++) {
        relax();
        eliminate();
    }
    return 0;
}
