#include "cct/commands.h"

#include "base/text.h"

enum command_kind command_kind_of(const char *name) {
    static const char *const launchers[] = {
        "mpirun",  "mpiexec", "mpiexec.hydra", "mpiexec.mpich", "mpirun.mpich", "mpirun.openmpi",
        "orterun", "orted",   "prterun",       "prted",         "srun",         "hydra_pmi_proxy"};
    static const char *const wrappers[] = {
        "sh",  "bash", "dash",    "ksh",    "ksh93",   "zsh",  "csh",     "tcsh",
        "env", "nice", "numactl", "stdbuf", "taskset", "time", "timeout", "xargs"};
    static const char *const filters[] = {"awk",  "gawk", "mawk", "bzip2", "cat",  "cut",
                                          "grep", "gzip", "head", "sed",   "sort", "tail",
                                          "tee",  "tr",   "uniq", "wc",    "xz"};
    if (text_find(launchers, LENGTH(launchers), name) >= 0)
        return COMMAND_LAUNCHER;
    if (text_find(wrappers, LENGTH(wrappers), name) >= 0)
        return COMMAND_WRAPPER;
    return text_find(filters, LENGTH(filters), name) >= 0 ? COMMAND_FILTER : COMMAND_OTHER;
}
