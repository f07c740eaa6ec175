/* The uneven function is inlined into main. */
#include "ranks.h"

static inline __attribute__((always_inline)) void smooth(void) {
    BUSY(35);
}

static inline __attribute__((always_inline)) void refine(int rank) {
    BUSY(rank ? 45 : 5);
}

int main(void) {
    int rank = start_mpi();
    for (int step = 0; step < 10; step++) {
        smooth();
        refine(rank);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
