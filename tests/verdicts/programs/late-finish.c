/* Rank 0 sums up alone at the end, while the other is in MPI_Finalize. */
#include "ranks.h"

CALLED void evolve(void) {
    BUSY(350);
}

CALLED void summarise(void) {
    BUSY(450);
}

int main(void) {
    int rank = start_mpi();
    evolve();
    if (rank == 0)
        summarise();
    return MPI_Finalize();
}
