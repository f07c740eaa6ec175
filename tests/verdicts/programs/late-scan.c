/* Rank 1 needs the offset that rank 0 finds only after counting far more cells. */
#include "ranks.h"

CALLED void count_cells(int patches) {
    BUSY(4 * patches);
}

CALLED void number_cells(void) {
    BUSY(15);
}

int main(void) {
    int rank = start_mpi();
    for (int level = 0; level < 14; level++) {
        int offset = level;
        count_cells(rank == 0 ? 12 : 2);
        MPI_Scan(MPI_IN_PLACE, &offset, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        number_cells();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
