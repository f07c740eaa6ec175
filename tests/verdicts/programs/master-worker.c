/* Rank 0 hands out tasks, and is slow to prepare each. */
#include "ranks.h"

CALLED void prepare_task(void) {
    BUSY(14);
}

CALLED void run_task(void) {
    BUSY(4);
}

int main(void) {
    int rank = start_mpi();
    for (int task = 0; task < 50; task++) {
        if (rank == 0) {
            prepare_task();
            MPI_Send(&task, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
        } else {
            int number;
            MPI_Recv(&number, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            run_task();
        }
    }
    return MPI_Finalize();
}
