/* The ranks do different work, but equally much. */
#include "ranks.h"

CALLED void ocean(void) {
    BUSY(70);
}

CALLED void atmosphere(void) {
    BUSY(70);
}

int main(void) {
    int rank = start_mpi();
    for (int step = 0; step < 10; step++) {
        if (rank == 0)
            ocean();
        else
            atmosphere();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
