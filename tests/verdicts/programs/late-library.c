/* Only rank 0 has cells with sunlight, for which it draws random numbers. */
#include "ranks.h"

#include <stdlib.h>

static volatile long photons;

CALLED void scatter_light(void) {
    for (int ray = 0; ray < 6000000; ray++)
        photons = random();
}

CALLED void diffuse(void) {
    BUSY(20);
}

int main(void) {
    int rank = start_mpi();
    for (int step = 0; step < 16; step++) {
        diffuse();
        if (rank == 0)
            scatter_light();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
