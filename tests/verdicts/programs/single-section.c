/* One thread, whichever comes first, sorts while the other waits at the construct's end. */
#include "busy.h"

CALLED void push(void) {
    BUSY(30);
}

CALLED void sort_particles(void) {
    BUSY(45);
}

int main(void) {
#pragma omp parallel
    for (int step = 0; step < 10; step++) {
        push();
#pragma omp single
        sort_particles();
    }
    return 0;
}
