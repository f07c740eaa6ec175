/* Each rank runs a member of an ensemble on its own communicator, and they compare at the end. */
#include "ranks.h"

CALLED void forecast(void) {
    BUSY(30);
}

int main(void) {
    int rank = start_mpi();
    double spread = rank;
    MPI_Comm member;
    MPI_Comm_split(MPI_COMM_WORLD, rank, 0, &member);
    for (int hour = 0; hour < 28; hour++) {
        forecast();
        MPI_Barrier(member);
    }
    MPI_Allreduce(MPI_IN_PLACE, &spread, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return MPI_Finalize();
}
