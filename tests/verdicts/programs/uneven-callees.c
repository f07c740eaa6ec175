/* Only rank 1 remeshes, and no one of the functions which that calls is costly. */
#include "ranks.h"

#define STAGE(name, milliseconds)                                                                  \
    CALLED void name(void) {                                                                       \
        BUSY(milliseconds);                                                                        \
    }
STAGE(mark, 9)
STAGE(split, 10)
STAGE(renumber, 11)
STAGE(interpolate, 12)
STAGE(smooth, 40)

CALLED void remesh(void) {
    mark();
    split();
    renumber();
    interpolate();
    BUSY(0.1);
}

int main(void) {
    int rank = start_mpi();
    for (int step = 0; step < 10; step++) {
        if (rank == 1)
            remesh();
        smooth();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
