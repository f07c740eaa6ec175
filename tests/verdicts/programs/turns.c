/* The ranks are late in turns in one function, so their profiles are equal. */
#include "ranks.h"

CALLED void smooth(void) {
    BUSY(25);
}

CALLED void collide(int is_busy) {
    BUSY(is_busy ? 60 : 5);
}

int main(void) {
    int rank = start_mpi();
    for (int step = 0; step < 10; step++) {
        smooth();
        collide(step % 2 == rank);
        double sum = 0;
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
