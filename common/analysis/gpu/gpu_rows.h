/* The parts of a program that cost a GPU's time, as the rows of tables. The lists are in order of
 * falling cost. They borrow the run's names, and own the rest. */
#ifndef ANALYSIS_GPU_GPU_ROWS_H
#define ANALYSIS_GPU_GPU_ROWS_H

#include "analysis/gpu/gpu_devices.h"

/* A figure that is unknown is NaN. */
struct gpu_row {
    struct place place;
    uint32_t key;     /* its row in the list's view */
    uint32_t context; /* the costliest of those that it joins */
    uint8_t kind;
    double seconds, percent; /* of all work on the GPUs, or of all idleness */
    struct gpu_sums sums;
};

struct gpu_rows {
    struct gpu_row *items;
    size_t count, capacity;
    struct view view;
    uint32_t *row_of; /* by context: the key of its row, or 0 */
};

/* Kernels by name, and the other operations by the line of the program that causes them. A
 * kernel without a source file has a caller if one function launches nearly all of its time. */
void gpu_list_operations(struct gpu_rows *rows, const struct gpu_costs *costs);

/* The loops or lines of device code that have samples. A loop has the functions that it calls, and
 * not the loops within it. */
void gpu_list_code(struct gpu_rows *rows, const struct gpu_costs *costs, enum view_kind kind);

/* The functions that ran on the host while a device was idle. One row has what was not sampled. */
void gpu_list_idleness(struct gpu_rows *rows, const struct gpu_costs *costs,
                       const struct gpu_devices *devices);

#define GPU_UNSAMPLED "<no sample of the host>"

void gpu_rows_free(struct gpu_rows *rows);

#endif
