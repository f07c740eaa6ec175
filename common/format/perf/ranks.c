/* Which processes of a recording are its ranks. perf knows nothing of ranks, but launchers start
 * them in order, so they are numbered by process id. */
#include "base/text.h"
#include "format/perf/samples.h"
#include "format/perf/stacks.h"

/* The greatest share of samples that may lie in threads whose process is unknown. */
#define MOST_UNASSIGNED 0.02

struct perf_process {
    uint32_t pid, command, rank;
};

static bool is_launcher(const char *command) {
    static const char *const launchers[] = {
        "mpirun",         "mpiexec",         "mpiexec.hydra", "mpiexec.mpich", "mpirun.mpich",
        "mpirun.openmpi", "orterun",         "orted",         "prterun",       "prted",
        "srun",           "hydra_pmi_proxy", "perf"};
    return text_find(launchers, LENGTH(launchers), command) >= 0;
}

/* By default perf script prints no process id, but a main thread's id is that of its process. Such
 * a thread has main() or MPI in a stack; the former alone is often lost to missing frame pointers.
 */
static bool find_pids(struct perf_samples *samples) {
    double total = 0;
    double unassigned = 0;
    size_t mpi_threads = 0;
    for (size_t i = 0; i < samples->threads.count; i++) {
        const struct perf_thread *thread = &samples->threads.items[i];
        total += (double)thread->samples;
        char *command = copy_bytes(thread->command.data, thread->command.size);
        if (!thread->signs && !is_launcher(command))
            unassigned += (double)thread->samples;
        free(command);
        mpi_threads += (thread->signs & PERF_SIGN_MPI) != 0;
    }
    if (mpi_threads < 2)
        return false;
    if (unassigned > MOST_UNASSIGNED * total) {
        decoded_warn(samples->decoded,
                     "it has no process ids, so its MPI ranks are all threads of rank 0; give "
                     "perf.data itself, or run perf script -F +pid");
        return false;
    }
    for (size_t i = 0; i < samples->threads.count; i++) {
        struct perf_thread *thread = &samples->threads.items[i];
        thread->pid = thread->signs ? thread->tid : 0;
    }
    return true;
}

static int compare_processes(const void *left, const void *right) {
    return COMPARE(((const struct perf_process *)left)->pid,
                   ((const struct perf_process *)right)->pid);
}

struct perf_processes {
    ARRAY(struct perf_process) list; /* sorted by id */
    struct names commands;
};

/* A process has the command of its main thread, if that was sampled. */
static void list_processes(const struct perf_samples *samples, struct perf_processes *processes) {
    struct id_map numbers = {0};
    for (size_t i = 0; i < samples->threads.count; i++) {
        const struct perf_thread *thread = &samples->threads.items[i];
        bool is_new;
        uint32_t number = id_map_number(&numbers, thread->pid, &is_new);
        array_extend(&processes->list, number);
        if (is_new || thread->tid == thread->pid)
            processes->list.items[number - 1] = (struct perf_process){
                thread->pid, names_add_bytes(&processes->commands, thread->command), 0};
    }
    id_map_free(&numbers);
    array_sort(&processes->list, compare_processes);
}

static const struct perf_process *process_of(const struct perf_processes *processes,
                                             const struct perf_thread *thread) {
    struct perf_process wanted = {.pid = thread->pid};
    return bsearch(&wanted, processes->list.items, processes->list.count, sizeof wanted,
                   compare_processes);
}

/* A process that is no rank stays in rank 0, as it does when hpcrun measures it. */
void perf_assign_ranks(struct perf_samples *samples) {
    if (!samples->has_pids && !find_pids(samples))
        return;
    struct perf_processes processes = {0};
    list_processes(samples, &processes);
    bool *uses_mpi = allocate(names_count(&processes.commands), sizeof *uses_mpi);
    bool any_uses_mpi = false;
    for (size_t i = 0; i < samples->threads.count; i++) {
        const struct perf_thread *thread = &samples->threads.items[i];
        if (thread->signs & PERF_SIGN_MPI) {
            uses_mpi[process_of(&processes, thread)->command] = true;
            any_uses_mpi = true;
        }
    }
    uint32_t ranks = 0;
    for (size_t i = 0; i < processes.list.count; i++) {
        struct perf_process *process = &processes.list.items[i];
        bool is_rank = any_uses_mpi
                           ? uses_mpi[process->command]
                           : !is_launcher(names_get(&processes.commands, process->command));
        if (is_rank && process->pid != 0 && process->pid != UINT32_MAX)
            process->rank = ranks++;
    }
    for (size_t i = 0; i < samples->threads.count; i++)
        samples->threads.items[i].rank = process_of(&processes, &samples->threads.items[i])->rank;
    free(uses_mpi);
    names_free(&processes.commands);
    array_free(&processes.list);
}
