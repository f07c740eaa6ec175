// The ranks pass blocks around a ring, with persistent requests and equal work.
#include "ranks.h"

#include <vector>

CALLED void multiply_block() {
    BUSY(20);
}

int main() {
    int rank = start_mpi();
    std::vector<double> sent(1000);
    std::vector<double> received(1000);
    MPI_Request requests[2];
    MPI_Recv_init(received.data(), 1000, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Send_init(sent.data(), 1000, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &requests[1]);
    for (int step = 0; step < 45; step++) {
        MPI_Startall(2, requests);
        multiply_block();
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    return MPI_Finalize();
}
