/* Both ranks do the same work. */
#include "ranks.h"

CALLED void smooth(void) {
    BUSY(50);
}

CALLED void refine(void) {
    BUSY(25);
}

int main(void) {
    start_mpi();
    for (int step = 0; step < 10; step++) {
        smooth();
        refine();
        double sum = 0;
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
