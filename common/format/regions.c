#include "format/regions.h"

/* The first that fits counts; NULL fits anything. */
enum region_kind scorep_region_kind(const char *paradigm, const char *role, const char *name) {
    static const struct {
        const char *paradigm, *role, *name;
        enum region_kind kind;
    } kinds[] = {
        {NULL, "artificial", "COMPUTE IDLE", REGION_IDLE},
        {NULL, "artificial", "BUFFER FLUSH", REGION_MEASUREMENT},
        {NULL, "artificial", "TRACE BUFFER FLUSH", REGION_MEASUREMENT},
        {NULL, "artificial", NULL, REGION_UNSTATED},
        {"compiler", NULL, NULL, REGION_COMPUTATION},
        {"mpi", NULL, NULL, REGION_MPI},
        {"cuda", NULL, NULL, REGION_GPU},
        {"hip", NULL, NULL, REGION_GPU},
        {"opencl", NULL, NULL, REGION_GPU},
        {"openacc", NULL, NULL, REGION_GPU},
        {"io", NULL, NULL, REGION_IO},
        {"memory", NULL, NULL, REGION_MEMORY},
        {"openmp", "barrier", NULL, REGION_BARRIER},
        {"openmp", "implicit barrier", NULL, REGION_BARRIER},
        {"openmp", "task wait", NULL, REGION_BARRIER},
        {"openmp", "critical", NULL, REGION_LOCK},
        {"openmp", "atomic", NULL, REGION_LOCK},
        {"openmp", "ordered", NULL, REGION_LOCK},
        {"openmp", "parallel", NULL, REGION_PARALLEL},
        {"openmp", "loop", NULL, REGION_PARALLEL},
        {"openmp", "task", NULL, REGION_PARALLEL},
    };
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        if ((!kinds[i].paradigm || strcmp(kinds[i].paradigm, paradigm) == 0) &&
            (!kinds[i].role || strcmp(kinds[i].role, role) == 0) &&
            (!kinds[i].name || strcmp(kinds[i].name, name) == 0))
            return kinds[i].kind;
    }
    return REGION_UNSTATED;
}
