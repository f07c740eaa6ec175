/* Two ranks do the same work in a different order, and meet once a step. */
#include "ranks.h"

CALLED void radiation(void) {
    BUSY(25);
}

CALLED void dynamics(void) {
    BUSY(15);
}

int main(void) {
    int rank = start_mpi();
    for (int step = 0; step < 20; step++) {
        double energy = step;
        if (rank == 0)
            radiation();
        dynamics();
        if (rank == 1)
            radiation();
        MPI_Allreduce(MPI_IN_PLACE, &energy, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
