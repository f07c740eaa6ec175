/* The ranks put values into each other's windows, and rank 1 reaches each fence late. */
#include "ranks.h"

CALLED void contract(int blocks) {
    BUSY(6 * blocks);
}

CALLED void screen(void) {
    BUSY(12);
}

int main(void) {
    int rank = start_mpi();
    double *shared;
    MPI_Win window;
    MPI_Win_allocate(sizeof *shared, sizeof *shared, MPI_INFO_NULL, MPI_COMM_WORLD, &shared,
                     &window);
    MPI_Win_fence(0, window);
    for (int step = 0; step < 16; step++) {
        double value = step;
        screen();
        contract(rank == 1 ? 6 : 1);
        MPI_Put(&value, 1, MPI_DOUBLE, 1 - rank, 0, 1, MPI_DOUBLE, window);
        MPI_Win_fence(0, window);
    }
    MPI_Win_free(&window);
    return MPI_Finalize();
}
