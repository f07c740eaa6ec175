/* What the judge's MPI programs share. */
#ifndef RANKS_H
#define RANKS_H

#include "busy.h"

#include <mpi.h>
#include <stddef.h>

/* Returns the rank. */
static inline int start_mpi(void) {
    int rank;
    int support;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &support);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

#endif
