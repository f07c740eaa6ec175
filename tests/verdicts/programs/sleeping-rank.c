/* Rank 1 sleeps while rank 0 waits for it. */
#include "ranks.h"

#include <time.h>

CALLED void smooth(void) {
    BUSY(35);
}

CALLED void await_license(void) {
    struct timespec left = {0, 45000000};
    while (nanosleep(&left, &left) != 0)
        continue;
}

int main(void) {
    int rank = start_mpi();
    for (int step = 0; step < 10; step++) {
        smooth();
        if (rank == 1)
            await_license();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
