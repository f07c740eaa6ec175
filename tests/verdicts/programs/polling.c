/* Rank 1 polls with MPI_Test while rank 0 is late. */
#include "ranks.h"

CALLED void relax(void) {
    BUSY(25);
}

CALLED void search_neighbours(int rank) {
    BUSY(rank == 0 ? 60 : 10);
}

CALLED void await(MPI_Request *request) {
    for (int is_done = 0; !is_done;)
        MPI_Test(request, &is_done, MPI_STATUS_IGNORE);
}

int main(void) {
    int rank = start_mpi();
    for (int step = 0; step < 8; step++) {
        MPI_Request request;
        relax();
        search_neighbours(rank);
        MPI_Ibarrier(MPI_COMM_WORLD, &request);
        await(&request);
    }
    return MPI_Finalize();
}
