/* Each rank sweeps only after the other has, so they never work together. */
#include "ranks.h"

CALLED void scatter(void) {
    BUSY(15);
}

CALLED void sweep(void) {
    BUSY(35);
}

int main(void) {
    int rank = start_mpi();
    for (int step = 0; step < 10; step++) {
        double edge = 0;
        scatter();
        if (rank == 1)
            MPI_Recv(&edge, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        sweep();
        if (rank == 0)
            MPI_Send(&edge, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
