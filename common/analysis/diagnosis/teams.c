#include "analysis/diagnosis/teams.h"

#include "analysis/timeline/thread_trace.h"

#include <math.h>

static const double LEAST_SHARE_OF_WORK = 0.05; /* of the busiest thread's */

double thread_time_useful(const struct thread_time *time) {
    double useful = 0;
    for (unsigned activity = 0; activity < BUILT_IN_ACTIVITIES; activity++) {
        if (activity_is_useful(activity))
            useful += time->of[activity];
    }
    return useful;
}

bool thread_is_working(const struct run_thread *thread) {
    return (thread->role == THREAD_MAIN || thread->role == THREAD_WORKER) && !thread->is_sum;
}

/* Of two processes without ranks. meta.db has one name for all its processes, and no ids. */
static bool may_work_together(const struct run_thread *a, const struct run_thread *b) {
    struct time_span spans[] = {trace_stated_span(&a->trace), trace_stated_span(&b->trace)};
    bool are_apart = spans[0].end && spans[1].end &&
                     (spans[0].end < spans[1].start || spans[1].end < spans[0].start);
    return a->pid && !are_apart;
}

static bool have_one_name(const struct team_member *members, size_t count) {
    for (size_t i = 1; i < count; i++) {
        const struct run_thread *thread = members[i].thread;
        if (thread->program != members[0].thread->program ||
            (thread->thread == 0 && !may_work_together(thread, members[i - 1].thread)))
            return false;
    }
    return true;
}

/* perf names each thread by itself. Bystanders, such as a script's mkdir, do not count. */
static bool are_one_process(const struct team_member *members, size_t count) {
    const struct run_thread *first = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct run_thread *thread = members[i].thread;
        if (members[i].is_bystander)
            continue;
        if (!first)
            first = thread;
        else if (thread->pid ? thread->pid != first->pid
                             : thread->program != first->program || thread->thread == 0)
            return false;
    }
    return true;
}

static bool leads_before(const struct team_member *member, const struct team *team) {
    double in_mpi = thread_time_in_mpi(member->time);
    if (in_mpi != thread_time_in_mpi(team->leader_time))
        return in_mpi > thread_time_in_mpi(team->leader_time);
    return member->thread->role == THREAD_MAIN &&
           (team->leader->role != THREAD_MAIN ||
            thread_time_total(member->time) > thread_time_total(team->leader_time));
}

static bool is_in_openmp(const struct thread_time *time) {
    return time->of[ACTIVITY_OPENMP] > 0 || time->useful_in_regions > 0;
}

static bool is_bystander(const struct team *team, const struct team_member *member) {
    const struct thread_time *time = member->time;
    double least = LEAST_SHARE_OF_WORK * team->greatest;
    if (is_in_openmp(time))
        return false;
    if (member->thread->role != THREAD_MAIN)
        return thread_time_total(time) < least;
    return thread_time_in_mpi(time) == 0 && thread_time_useful(time) < least;
}

bool member_is_idle(const struct team *team, const struct team_member *member) {
    return !is_in_openmp(member->time) && thread_time_in_mpi(member->time) == 0 &&
           thread_time_useful(member->time) < LEAST_SHARE_OF_WORK * team->greatest;
}

static bool are_in_succession(const struct team_member *members, size_t count) {
    uint64_t first_end = UINT64_MAX;
    uint64_t last_start = 0;
    for (size_t i = 0; i < count; i++) {
        if (members[i].is_bystander || members[i].thread->role != THREAD_WORKER)
            continue;
        struct time_span span = thread_span(members[i].thread);
        first_end = MIN(first_end, span.end ? span.end : UINT64_MAX);
        last_start = MAX(last_start, span.start);
    }
    return first_end <= last_start;
}

static void complete_team(struct team *team, struct team_member *members) {
    team->leader = members[0].thread;
    team->leader_time = members[0].time;
    for (size_t i = 0; i < team->count; i++) {
        const struct thread_time *time = members[i].time;
        team->uses_openmp |= is_in_openmp(time);
        team->greatest = fmax(team->greatest, thread_time_useful(time));
        if (leads_before(&members[i], team)) {
            team->leader = members[i].thread;
            team->leader_time = time;
        }
    }
    for (size_t i = 0; i < team->count; i++) {
        double useful = thread_time_useful(members[i].time);
        members[i].is_bystander = is_bystander(team, &members[i]);
        if (members[i].is_bystander)
            continue;
        team->size++;
        team->useful += useful;
        if (members[i].thread == team->leader)
            continue;
        team->greatest_of_workers = fmax(team->greatest_of_workers, useful);
        team->workers_in_regions += members[i].time->useful_in_regions;
    }
    team->is_in_succession = !team->uses_openmp && are_in_succession(members, team->count);
}

void teams_list(struct teams *teams, const struct run *run, uint32_t metric,
                const struct run_thread *const *threads, size_t count) {
    *teams = (struct teams){0};
    for (size_t i = 0; i < count; i++) {
        const struct thread_time *time = run_thread_time(run, threads[i], metric);
        if (!time || !thread_is_working(threads[i]))
            continue;
        array_push(&teams->members, (struct team_member){threads[i], .time = time});
        teams->are_ranks |=
            thread_time_in_mpi(time) > 0 ||
            (!threads[i]->has_no_rank && threads[i]->rank != teams->members.items[0].thread->rank);
    }
    struct team_member *members = teams->members.items;
    for (size_t i = 0; i < teams->members.count; i++) {
        if (i == 0 || (teams->are_ranks && members[i].thread->rank != members[i - 1].thread->rank))
            array_push(&teams->list, (struct team){.first = i});
        array_last(&teams->list).count++;
    }
    for (size_t i = 0; i < teams->list.count; i++)
        complete_team(&teams->list.items[i], members + teams->list.items[i].first);
    teams->is_one_program = teams->list.count > 1 || have_one_name(members, teams->members.count) ||
                            are_one_process(members, teams->members.count);
}

/* Serial code is what the leader does outside the regions that its call paths show. Where those of
 * the workers show few, paths are cut, and only what it does beyond them can be called serial. */
double team_serial_time(const struct team *team) {
    const double nearly_all = 0.9;
    const struct thread_time *leader = team->leader_time;
    double serial = thread_time_useful(leader) - leader->useful_in_regions;
    if (team->workers_in_regions >= nearly_all * (team->useful - thread_time_useful(leader)))
        return serial;
    return fmax(fmin(serial, thread_time_useful(leader) - team->greatest_of_workers), 0);
}

/* In CPU time, a leader that sleeps while the others work has nothing to show for it. */
double team_time_outside_mpi(const struct team *team) {
    const struct thread_time *leader = team->leader_time;
    double shown = thread_time_total(leader) - thread_time_in_mpi(leader) + leader->mpi_in_regions;
    double serial = team->uses_openmp ? team_serial_time(team) : 0;
    return fmax(shown, serial + team->greatest_of_workers);
}

void teams_free(struct teams *teams) {
    array_free(&teams->members);
    array_free(&teams->list);
}
