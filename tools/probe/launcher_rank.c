#include "launcher_rank.h"

#include "base/old_glibc.h"
#include "settings.h"
#include "trie.h"
#include "whole_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    JOB_VARIABLES = 3
};

struct launcher_variables {
    const char *rank;
    const char *job[JOB_VARIABLES]; /* each is the same in all ranks of a job, or unset in all */
};

/* Only the launcher that gives the rank may name the job, and Slurm comes last. Under mpirun,
 * Slurm's variables describe mpirun's daemons, and differ from host to host. */
static const struct launcher_variables launchers[] = {
    {"OMPI_COMM_WORLD_RANK",
     {"OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"}},
    {"PMIX_RANK", {"PMIX_NAMESPACE"}},
    {"PMI_RANK", {"PMI_SIZE", "PMI_JOBID", "PALS_APID"}},
    {"MV2_COMM_WORLD_RANK", {"MV2_COMM_WORLD_SIZE", "MPIRUN_ID"}},
    {"PALS_RANKID", {"PALS_APID"}},
    {"ALPS_APP_PE", {"ALPS_APP_ID"}},
    {"SLURM_PROCID", {"SLURM_NTASKS", "SLURM_JOB_ID", "SLURM_STEP_ID"}}};

static uint64_t add_to_job(uint64_t job, const char *text) {
    if (!text)
        return job;
    uint64_t parts[] = {job, trie_hash(bytes_of_string(text))};
    return trie_hash(KEY_OF(parts));
}

/* As much of /proc/PID/NAME as fits. Returns its size. */
static size_t read_process_file(long pid, const char *name, char *text, size_t size) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/%s", pid, name);
    return file_read_start(path, text, size);
}

/* The file starts with PID (NAME) STATE PARENT. */
static long parent_of(long pid) {
    char status[128];
    read_process_file(pid, "stat", status, sizeof status);
    const char *name_end = strrchr(status, ')');
    return name_end && strlen(name_end) > 4 ? strtol(name_end + 4, NULL, 10) : 0;
}

/* MPICH's mpiexec puts no id in the environment. But the ranks of each host descend from a proxy,
 * whose command line has mpiexec's host and port. */
static uint64_t add_hydra_address(uint64_t job) {
    static const char option[] = "hydra_pmi_proxy\0--control-port";
    for (long pid = getppid(); pid > 1; pid = parent_of(pid)) {
        char command[1024];
        size_t size = read_process_file(pid, "cmdline", command, sizeof command);
        const char *found = memmem(command, size, option, sizeof option);
        if (found)
            return add_to_job(job, found + sizeof option);
    }
    return job;
}

struct launch launcher_describe(void) {
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
        uint64_t rank;
        if (!environment_number(launchers[i].rank, INT_MAX, &rank))
            continue;
        uint64_t job = 0;
        for (size_t j = 0; j < JOB_VARIABLES && launchers[i].job[j]; j++)
            job = add_to_job(job, secure_getenv(launchers[i].job[j]));
        if (strcmp(launchers[i].rank, "PMI_RANK") == 0)
            job = add_hydra_address(job);
        uint64_t spawned = secure_getenv("OMPI_PARENT_PORT") != NULL;
        environment_number("PMI_SPAWNED", 1, &spawned);
        return (struct launch){true, (int)rank, job, spawned != 0};
    }
    return (struct launch){.has_rank = false};
}
