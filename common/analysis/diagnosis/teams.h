/* The working threads of one run, as the teams that work together: one for each MPI rank, or
 * without MPI one for all. Times are in their metric's unit. Teams borrow the run and own their
 * arrays. */
#ifndef ANALYSIS_DIAGNOSIS_TEAMS_H
#define ANALYSIS_DIAGNOSIS_TEAMS_H

#include "analysis/run.h"

struct team_member {
    const struct run_thread *thread;
    const struct thread_time *time;
    /* It is no idle worker: a main thread that hands out all the work, or a thread that hardly
     * exists. */
    bool is_bystander;
};

struct team {
    size_t first, count; /* in `members` */
    size_t size;         /* of those, the ones that are no bystanders */
    /* The thread that speaks for it in MPI; without MPI, the main thread. */
    const struct run_thread *leader;
    const struct thread_time *leader_time;
    bool uses_openmp;
    /* One worker ended before another began, so they were not all there to share the work. */
    bool is_in_succession;

    double useful, greatest;    /* the sum of its threads' useful times, and the greatest */
    double greatest_of_workers; /* likewise, without the leader */
    double workers_in_regions;  /* their useful time that lies in known parallel regions */
};

struct teams {
    ARRAY(struct team_member) members;
    ARRAY(struct team) list;
    bool are_ranks;
    bool is_one_program; /* unlike the processes of a build, which need not run side by side */
};

/* The threads are those of one run, by rank. Those without a time of `metric` are left out. */
void teams_list(struct teams *teams, const struct run *run, uint32_t metric,
                const struct run_thread *const *threads, size_t count);
void teams_free(struct teams *teams);

/* Of a team that uses OpenMP: its leader's useful time outside the regions. */
double team_serial_time(const struct team *team);

/* MPI calls within parallel regions count as a part of those. */
double team_time_outside_mpi(const struct team *team);

/* It waits nearly all its time, outside OpenMP, while another thread of its team works. */
bool member_is_idle(const struct team *team, const struct team_member *member);

double thread_time_useful(const struct thread_time *time);

/* With other libraries that communicate. */
static inline double thread_time_in_mpi(const struct thread_time *time) {
    return time->of[ACTIVITY_MPI] + time->of[ACTIVITY_COMMUNICATION];
}

/* It is no helper, GPU stream or sum, nor part of a launcher such as mpirun, which perf records. */
bool thread_is_working(const struct run_thread *thread);

#endif
