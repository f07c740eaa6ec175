/* Rank 0 writes the results as text while rank 1 waits. */
#include "ranks.h"

#include <stdio.h>

CALLED void smooth(void) {
    BUSY(35);
}

CALLED void checkpoint(void) {
    FILE *file = tmpfile();
    for (int i = 0; i < 200000; i++)
        fprintf(file, "%.17g\n", i / 3.0);
    fclose(file);
}

int main(void) {
    int rank = start_mpi();
    for (int step = 0; step < 10; step++) {
        smooth();
        if (rank == 0)
            checkpoint();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
