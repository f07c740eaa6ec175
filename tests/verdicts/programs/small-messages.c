/* The halo is sent one number at a time. Nobody is late. */
#include "ranks.h"

CALLED void smooth(void) {
    BUSY(0.5);
}

CALLED void exchange(int rank) {
    for (int i = 0; i < 2000; i++) {
        double cell = 0;
        MPI_Sendrecv_replace(&cell, 1, MPI_DOUBLE, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
    }
}

int main(void) {
    int rank = start_mpi();
    for (int step = 0; step < 600; step++) {
        smooth();
        exchange(rank);
    }
    return MPI_Finalize();
}
