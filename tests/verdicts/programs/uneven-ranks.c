/* Rank 1 has more to refine. Most time is in smooth, which is even. */
#include "ranks.h"

CALLED void smooth(void) {
    BUSY(40);
}

CALLED void refine(int rank) {
    BUSY(rank ? 42 : 4);
}

int main(void) {
    int rank = start_mpi();
    for (int step = 0; step < 10; step++) {
        smooth();
        refine(rank);
        double sum = 0;
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
