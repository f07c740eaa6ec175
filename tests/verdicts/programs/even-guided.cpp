// Rows grow ever cheaper, but a dynamic schedule evens that out, and a brief critical section sums.
#include "busy.h"

CALLED void factor_row(int length) {
    BUSY(0.2 * length);
}

int main() {
    int done = 0;
    for (int matrix = 0; matrix < 4; matrix++) {
#pragma omp parallel for schedule(dynamic)
        for (int row = 0; row < 64; row++) {
            factor_row(64 - row);
#pragma omp critical
            done++;
        }
    }
    return done != 256;
}
