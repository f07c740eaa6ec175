/* Only rank 1 corrects, through a kernel that the even part calls too. */
#include "ranks.h"

CALLED void kernel(double milliseconds) {
    BUSY(milliseconds);
}

CALLED void predict(void) {
    kernel(40);
    BUSY(0.1);
}

CALLED void correct(void) {
    kernel(40);
    BUSY(0.1);
}

int main(void) {
    int rank = start_mpi();
    for (int step = 0; step < 10; step++) {
        predict();
        if (rank == 1)
            correct();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
