/* The program of hpc-tutorial(7): heat spreads over a plate, of which each rank has a strip. It has
 * two flaws. relax() walks the grid by columns, unless BY_ROWS is defined, and only rank 0 does the
 * bookkeeping. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SIZE = 2048,
    STEPS = 30,
};

typedef double row[SIZE];

static __attribute__((noinline)) void relax(row *next, row *now, int rows) {
#ifdef BY_ROWS
    for (int i = 1; i <= rows; i++)
        for (int j = 1; j < SIZE - 1; j++)
#else
    for (int j = 1; j < SIZE - 1; j++)
        for (int i = 1; i <= rows; i++)
#endif
            next[i][j] = (now[i - 1][j] + now[i + 1][j] + now[i][j - 1] + now[i][j + 1]) / 4;
}

static __attribute__((noinline)) double bookkeeping(double total) {
    for (int i = 1; i < 5000000; i++)
        total = (total + i) / (total + 1);
    return total;
}

static void exchange(row *grid, int rows, int rank, int ranks) {
    int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    int below = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;
    MPI_Sendrecv(grid[1], SIZE, MPI_DOUBLE, above, 0, grid[rows + 1], SIZE, MPI_DOUBLE, below, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(grid[rows], SIZE, MPI_DOUBLE, below, 1, grid[0], SIZE, MPI_DOUBLE, above, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    int rank;
    int ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int rows = SIZE / ranks;
    row *grids[2] = {calloc(rows + 2, sizeof(row)), calloc(rows + 2, sizeof(row))};
    double total = 0;
    for (int step = 0; step < STEPS; step++) {
        row *now = grids[step % 2];
        now[1][SIZE / 2] = 100;
        exchange(now, rows, rank, ranks);
        relax(grids[1 - step % 2], now, rows);
        if (rank == 0)
            total = bookkeeping(total + now[2][SIZE / 2]);
    }
    if (rank == 0)
        printf("%g\n", total);
    free(grids[0]);
    free(grids[1]);
    MPI_Finalize();
    return 0;
}
