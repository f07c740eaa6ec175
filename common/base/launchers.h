/* The environment variables in which launchers describe a task. This is all in the header, since
 * libhpcprobe links nothing of common/. */
#ifndef BASE_LAUNCHERS_H
#define BASE_LAUNCHERS_H

#include <stddef.h>

enum {
    JOB_VARIABLES = 3
};

struct launcher_variables {
    const char *rank;
    const char *size;               /* the number of tasks; may be NULL */
    const char *job[JOB_VARIABLES]; /* each is the same in all ranks of a job, or unset in all */
};

/* The first whose rank is set counts. Slurm comes last: when another launcher runs inside a Slurm
 * job, Slurm's variables describe that launcher's daemons, and differ from host to host. */
static const struct launcher_variables launcher_variables[] = {
    {"OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     {"OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"}},
    {"PMI_RANK", "PMI_SIZE", {"PMI_SIZE", "PMI_JOBID", "PALS_APID"}},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", {"MV2_COMM_WORLD_SIZE", "MPIRUN_ID"}},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", {"FLUX_JOB_SIZE", "FLUX_JOB_ID"}},
    {"PALS_RANKID", NULL, {"PALS_APID"}},
    {"ALPS_APP_PE", NULL, {"ALPS_APP_ID"}},
    /* srun --mpi=pmix sets this beside its own. */
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", {"PMIX_NAMESPACE"}},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", {"SLURM_NTASKS", "SLURM_JOB_ID", "SLURM_STEP_ID"}},
};

#endif
