// Rank 1 walks a much deeper tree before the ranks gather their forces.
#include "ranks.h"

CALLED int walk_tree(int depth) {
    BUSY(1.5);
    return depth ? walk_tree(depth - 1) * walk_tree(depth - 1) % 7 : 1;
}

CALLED void kick() {
    BUSY(12);
}

int main() {
    int rank = start_mpi();
    for (int step = 0; step < 15; step++) {
        int own = walk_tree(rank == 1 ? 4 : 2);
        int all[2];
        MPI_Allgather(&own, 1, MPI_INT, all, 1, MPI_INT, MPI_COMM_WORLD);
        kick();
    }
    return MPI_Finalize();
}
