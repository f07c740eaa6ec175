/* Threads queue for a critical section. */
#include "busy.h"

CALLED void trace_ray(void) {
    BUSY(4);
}

CALLED void rebalance(void) {
    BUSY(16);
}

CALLED void deposit(void) {
#pragma omp critical
    rebalance();
    BUSY(0.01);
}

CALLED void render(void) {
#pragma omp parallel for
    for (int ray = 0; ray < 10; ray++) {
        trace_ray();
        deposit();
    }
}

int main(void) {
    for (int step = 0; step < 5; step++) {
        render();
    }
    return 0;
}
