/* A flame burns in rank 0's half for the first half of the run, and then in rank 1's. */
#include "ranks.h"

CALLED void burn(int has_flame) {
    BUSY(has_flame ? 32 : 3);
}

CALLED void transport(void) {
    BUSY(10);
}

int main(void) {
    int rank = start_mpi();
    for (int step = 0; step < 20; step++) {
        double edge = 0;
        double other;
        MPI_Request request;
        MPI_Irecv(&other, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &request);
        burn(step / 10 == rank);
        transport();
        MPI_Send(&edge, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    return MPI_Finalize();
}
