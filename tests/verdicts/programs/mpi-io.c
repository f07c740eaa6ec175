/* Each rank writes its cells one by one, with MPI-IO. */
#include "ranks.h"

CALLED void evolve(void) {
    BUSY(30);
}

CALLED int save_cells(MPI_File file) {
    int failures = 0;
    for (long cell = 0; cell < 40000; cell++)
        failures += MPI_File_write_at(file, 8 * cell, &cell, 1, MPI_LONG, MPI_STATUS_IGNORE);
    return failures;
}

int main(void) {
    int mode = MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE;
    MPI_File file;
    MPI_File_open(MPI_COMM_SELF, start_mpi() ? "cells.1" : "cells.0", mode, MPI_INFO_NULL, &file);
    for (int step = 0; step < 10; step++) {
        evolve();
        save_cells(file);
    }
    MPI_File_close(&file);
    return MPI_Finalize();
}
