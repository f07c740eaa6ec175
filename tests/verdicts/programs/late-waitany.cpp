// Rank 1 has the contacts to find, and rank 0 waits for its forces in MPI_Waitany.
#include "ranks.h"

struct Body {
    CALLED static void integrate() {
        BUSY(14);
    }
    CALLED static void find_contacts(int pairs) {
        BUSY(pairs);
    }
};

int main() {
    int rank = start_mpi();
    for (int step = 0; step < 18; step++) {
        double own = step;
        double other = 0;
        MPI_Request requests[2];
        MPI_Irecv(&other, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
        Body::find_contacts(rank == 1 ? 36 : 4);
        MPI_Isend(&own, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &requests[1]);
        for (int done = 0, which = 0; done < 2; done++)
            MPI_Waitany(2, requests, &which, MPI_STATUS_IGNORE);
        Body::integrate();
    }
    return MPI_Finalize();
}
