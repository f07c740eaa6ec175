/* Rank 1 has more to refine, and both ranks log too much. */
#include "ranks.h"

#include <stdio.h>

CALLED void refine(int rank) {
    BUSY(rank ? 55 : 10);
}

CALLED void log_state(void) {
    FILE *file = tmpfile();
    for (int i = 0; i < 100000; i++)
        fprintf(file, "%.17g\n", i / 3.0);
    fclose(file);
}

int main(void) {
    int rank = start_mpi();
    for (int step = 0; step < 10; step++) {
        refine(rank);
        log_state();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
