/* Rank 0 has more particles, and a step is far shorter than a sample. */
#include "ranks.h"

CALLED void solve_field(void) {
    BUSY(0.2);
}

CALLED void push_particles(int rank) {
    BUSY(rank ? 0.1 : 0.5);
}

int main(void) {
    int rank = start_mpi();
    for (int step = 0; step < 1000; step++) {
        solve_field();
        push_particles(rank);
        double sum = 0;
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
