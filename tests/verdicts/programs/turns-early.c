/* The ranks are late in turns, but are in the even part by the time that the other waits. */
#include "ranks.h"

CALLED void collide(int is_busy) {
    BUSY(is_busy ? 50 : 5);
}

CALLED void smooth(void) {
    BUSY(50);
}

int main(void) {
    int rank = start_mpi();
    for (int step = 0; step < 10; step++) {
        collide(step % 2 == rank);
        smooth();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
