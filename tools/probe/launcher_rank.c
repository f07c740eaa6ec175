#include "launcher_rank.h"

#include "base/launchers.h"
#include "base/old_glibc.h"
#include "settings.h"
#include "trie.h"
#include "whole_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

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
    for (size_t i = 0; i < sizeof launcher_variables / sizeof *launcher_variables; i++) {
        uint64_t rank;
        if (!environment_number(launcher_variables[i].rank, INT_MAX, &rank))
            continue;
        uint64_t job = 0;
        for (size_t j = 0; j < JOB_VARIABLES && launcher_variables[i].job[j]; j++)
            job = add_to_job(job, secure_getenv(launcher_variables[i].job[j]));
        if (strcmp(launcher_variables[i].rank, "PMI_RANK") == 0)
            job = add_hydra_address(job);
        uint64_t spawned = secure_getenv("OMPI_PARENT_PORT") != NULL;
        environment_number("PMI_SPAWNED", 1, &spawned);
        return (struct launch){true, (int)rank, job, spawned != 0};
    }
    return (struct launch){.has_rank = false};
}
