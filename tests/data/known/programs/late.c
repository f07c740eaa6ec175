/* Every rank solves for 0.8 s, and the last also refines for as long. With LATE=0, all solve for
 * 1.6 s. */
#include "work.h"

#include <mpi.h>

CALLED void solve(void) {
    COMPUTE_FOR(0.1);
}

CALLED void refine(void) {
    COMPUTE_FOR(0.1 * LATE);
}

int main(int argc, char **argv) {
    int rank, ranks;
    double residual = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 0; i < 8 * (LATE ? 1 : 2); i++) {
        solve();
        if (rank == ranks - 1)
            refine();
        MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
