/* Rank 1 sleeps before each retry, and rank 0 waits for its answer. */
#include "ranks.h"

#include <time.h>

CALLED void back_off(void) {
    struct timespec pause = {0, 45000000};
    while (nanosleep(&pause, &pause) != 0) {
    }
}

CALLED void assimilate(void) {
    BUSY(25);
}

int main(void) {
    int rank = start_mpi();
    for (int step = 0; step < 12; step++) {
        int token = step;
        assimilate();
        if (rank == 1)
            back_off();
        MPI_Sendrecv_replace(&token, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
    }
    return MPI_Finalize();
}
