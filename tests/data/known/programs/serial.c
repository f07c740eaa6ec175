/* All threads solve for 0.8 s, and in between one assembles for as long. With SERIAL=0, all solve
 * for 1.6 s. */
#include "work.h"

CALLED void assemble(void) {
    COMPUTE_FOR(0.1 * SERIAL);
}

CALLED void solve(void) {
#pragma omp parallel
    COMPUTE_FOR(0.1);
    now();
}

int main(void) {
    for (int i = 0; i < 8 * (SERIAL ? 1 : 2); i++) {
        assemble();
        solve();
    }
    return 0;
}
