/* One thread assembles between the parallel loops. */
#include "busy.h"

CALLED void assemble(void) {
    BUSY(35);
}

CALLED void relax(void) {
#pragma omp parallel for
    for (int row = 0; row < 100; row++)
        BUSY(0.9);
}

int main(void) {
    for (int step = 0; step < 10; step++) {
        assemble();
        relax();
    }
    return 0;
}
