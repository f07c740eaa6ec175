/* Rank 0 cannot send a large message until rank 1 has digested the last. */
#include "ranks.h"

static double block[1 << 16];

CALLED void produce(void) {
    BUSY(25);
}

CALLED void digest(void) {
    BUSY(75);
}

int main(void) {
    int rank = start_mpi();
    for (int step = 0; step < 10; step++) {
        if (rank == 0) {
            produce();
            MPI_Send(block, 1 << 16, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
        } else {
            MPI_Recv(block, 1 << 16, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            digest();
        }
    }
    return MPI_Finalize();
}
