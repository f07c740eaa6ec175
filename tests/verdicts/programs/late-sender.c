/* Rank 1 waits for a message that rank 0 is slow to pack. */
#include "ranks.h"

CALLED void smooth(void) {
    BUSY(30);
}

CALLED void pack(void) {
    BUSY(50);
}

int main(void) {
    int rank = start_mpi();
    for (int step = 0; step < 10; step++) {
        double halo = 0;
        smooth();
        if (rank == 0) {
            pack();
            MPI_Send(&halo, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
        } else {
            MPI_Recv(&halo, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
    return MPI_Finalize();
}
