// A sum that does not block hides only a little of rank 0's slower preconditioner.
#include "ranks.h"

template <int Levels> CALLED void precondition() {
    BUSY(8 * Levels);
}

CALLED void update_vectors() {
    BUSY(8);
}

int main() {
    int rank = start_mpi();
    for (int iteration = 0; iteration < 18; iteration++) {
        double norm = iteration;
        MPI_Request request;
        if (rank == 0)
            precondition<6>();
        else
            precondition<1>();
        MPI_Iallreduce(MPI_IN_PLACE, &norm, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
        update_vectors();
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    return MPI_Finalize();
}
