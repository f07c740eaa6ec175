/* Only the start is uneven: rank 0 partitions the mesh. */
#include "ranks.h"

CALLED void partition(void) {
    BUSY(330);
}

CALLED void smooth(void) {
    BUSY(25);
}

int main(void) {
    int rank = start_mpi();
    for (int step = 0; step < 20; step++) {
        if (step == 0 && rank == 0)
            partition();
        smooth();
        double sum = 0;
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
