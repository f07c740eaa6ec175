/* Rank 0 alone prepares the equation of state, once, before the even steps begin. */
#include "ranks.h"

CALLED void fit_splines(void) {
    BUSY(480);
}

CALLED void hydro_step(void) {
    BUSY(20);
}

int main(void) {
    int rank = start_mpi();
    double table[64] = {0};
    if (rank == 0)
        fit_splines();
    MPI_Bcast(table, 64, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    for (int step = 0; step < 25; step++) {
        hydro_step();
        MPI_Allreduce(MPI_IN_PLACE, table, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
