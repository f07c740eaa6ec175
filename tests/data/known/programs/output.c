/* Solves for 0.4 s, and prints for 1.2 s. */
#include "work.h"

#include <stdio.h>

CALLED void solve(void) {
    COMPUTE_FOR(0.1);
}

CALLED void checkpoint(FILE *file) {
    for (double end = now() + 0.3; now() < end; rewind(file))
        for (int i = 0; i < 10000; i++)
            fprintf(file, "%d %.17g\n", i, end / (i + 1));
}

int main(void) {
    FILE *file = tmpfile();
    for (int i = 0; i < 4; i++) {
        solve();
        checkpoint(file);
    }
    return fclose(file);
}
