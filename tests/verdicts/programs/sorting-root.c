/* The root gathers all keys and sorts them alone. */
#include "ranks.h"

#include <stdlib.h>
#include <string.h>

enum {
    KEYS = 200000
};

static long own[KEYS], all[2 * KEYS];

CALLED void make_keys(void) {
    BUSY(30);
    for (int i = 0; i < KEYS; i++)
        own[i] = own[i] * 31 % 1000003 + (long)i * i % 7919;
}

static int compare_keys(const void *left, const void *right) {
    return memcmp(left, right, sizeof(long));
}

CALLED long rank_keys(void) {
    qsort(all, 2 * (size_t)KEYS, sizeof *all, compare_keys);
    return all[KEYS];
}

int main(void) {
    int rank = start_mpi();
    for (int step = 0; step < 8; step++) {
        make_keys();
        MPI_Gather(own, KEYS, MPI_LONG, all, KEYS, MPI_LONG, 0, MPI_COMM_WORLD);
        long median = rank == 0 ? rank_keys() : 0;
        MPI_Bcast(&median, 1, MPI_LONG, 0, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
