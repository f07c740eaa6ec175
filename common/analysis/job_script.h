/* The processes of a job script. hpcrun measures every process below it, so in `app | tee log` the
 * shell and tee have twice the wall time of the program. Only the rest of its rank shows whether
 * such a command merely waited for the program. A zeroed struct is ready, and owns its parts. */
#ifndef ANALYSIS_JOB_SCRIPT_H
#define ANALYSIS_JOB_SCRIPT_H

#include "base/id_map.h"
#include "cct/activity.h"
#include "cct/profile.h"
#include "metric/metric.h"

struct script_process {
    size_t thread; /* its position in the run */
    uint32_t rank; /* in `programs` */
    double time, waiting, in_io;
};

/* The times of the main threads of a rank's other processes. */
struct script_programs {
    double sum, longest;
};

struct job_script {
    struct id_map ranks;
    ARRAY(struct script_programs) programs;
    ARRAY(struct script_process) processes; /* in the run's order */
};

/* Whether the profile was added to `processes`: it is the main thread of a standard command, or of
 * a process without cost, such as a shell's fork. The activities must have followed the tree. */
bool job_script_observe(struct job_script *script, const struct activities *activities,
                        const struct metrics *metrics, const struct profile *profile,
                        size_t thread);

/* Once all profiles have been observed. */
bool script_process_only_attends(const struct job_script *script,
                                 const struct script_process *process);

void job_script_free(struct job_script *script);

#endif
