/* Each rank is late in a phase of its own, so their useful times are equal. */
#include "ranks.h"

CALLED void advect(int rank) {
    BUSY(rank ? 10 : 70);
}

CALLED void react(int rank) {
    BUSY(rank ? 70 : 10);
}

int main(void) {
    int rank = start_mpi();
    for (int step = 0; step < 6; step++) {
        advect(rank);
        MPI_Barrier(MPI_COMM_WORLD);
        react(rank);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
