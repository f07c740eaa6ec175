/* One thread orders the matrix, once, before the even parallel solver starts. */
#include "busy.h"

CALLED void reorder(void) {
    BUSY(420);
}

CALLED void solve_block(void) {
    BUSY(5);
}

int main(void) {
    reorder();
    for (int iteration = 0; iteration < 20; iteration++) {
#pragma omp parallel for
        for (int block = 0; block < 8; block++)
            solve_block();
    }
    return 0;
}
