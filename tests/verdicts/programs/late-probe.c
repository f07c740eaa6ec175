/* Rank 0 probes for a message whose sender takes long to select what it sends. */
#include "ranks.h"

CALLED void select_migrants(void) {
    BUSY(38);
}

CALLED void breed(void) {
    BUSY(18);
}

int main(void) {
    int rank = start_mpi();
    for (int generation = 0; generation < 15; generation++) {
        int migrant = generation;
        breed();
        if (rank == 1) {
            select_migrants();
            MPI_Ssend(&migrant, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
        } else {
            MPI_Probe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            MPI_Recv(&migrant, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
    return MPI_Finalize();
}
