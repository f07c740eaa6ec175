/* Moving the data takes long. Nobody is late. */
#include "ranks.h"

static double rows[1 << 22], columns[1 << 22];

CALLED void transform(void) {
    BUSY(3);
}

CALLED void transpose(void) {
    MPI_Alltoall(rows, 1 << 21, MPI_DOUBLE, columns, 1 << 21, MPI_DOUBLE, MPI_COMM_WORLD);
    rows[0] = columns[0];
}

int main(void) {
    start_mpi();
    for (int step = 0; step < 60; step++) {
        transform();
        transpose();
    }
    return MPI_Finalize();
}
