/* From the middle of the run on, rank 0 has far more pencils to transform. */
#include "ranks.h"

CALLED void transform(int pencils) {
    BUSY(5 * pencils);
}

CALLED void multiply(void) {
    BUSY(10);
}

int main(void) {
    int rank = start_mpi();
    double sent[2] = {0};
    double received[2];
    for (int step = 0; step < 20; step++) {
        transform(rank == 0 && step >= 10 ? 12 : 2);
        MPI_Alltoall(sent, 1, MPI_DOUBLE, received, 1, MPI_DOUBLE, MPI_COMM_WORLD);
        multiply();
    }
    return MPI_Finalize();
}
