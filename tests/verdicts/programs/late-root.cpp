// The root parses the input alone, in library code, and then broadcasts it.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include "ranks.h"

#include <cmath>

CALLED double tabulate(int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += std::pow(busy_seed + i, 0.37) + std::lgamma(busy_seed + i);
    return sum;
}

CALLED void solve() {
    BUSY(400);
}

int main() {
    double table = start_mpi() == 0 ? tabulate(20000000) : 0;
    MPI_Bcast(&table, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    solve();
    return MPI_Finalize();
}
