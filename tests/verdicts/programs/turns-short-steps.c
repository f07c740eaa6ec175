/* The ranks are late in turns, and a step is far shorter than a sample. No data moves. */
#include "ranks.h"

CALLED void collide(int is_busy) {
    BUSY(is_busy ? 0.7 : 0.05);
}

CALLED void agree(void) {
    double sum = 0;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

int main(void) {
    int rank = start_mpi();
    for (int step = 0; step < 1200; step++) {
        collide(step % 2 == rank);
        agree();
    }
    return MPI_Finalize();
}
