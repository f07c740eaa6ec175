/* The ranks differ from step to step, but messages are awaited a step later, which hides that. */
#include "ranks.h"

CALLED void update(int is_long) {
    BUSY(is_long ? 40 : 25);
}

int main(void) {
    int rank = start_mpi();
    MPI_Request request = MPI_REQUEST_NULL;
    double sent = 0;
    double received;
    for (int step = 0; step < 20; step++) {
        update(step % 2 == rank);
        if (step > 0)
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Irecv(&received, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &request);
        MPI_Send(&sent, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
