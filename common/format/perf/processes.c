/* What the processes and threads of a recording are there for. perf knows nothing of ranks, so a
 * process gets only a number, in the order of the ids; those that start the others come last. */
#include "base/file.h"
#include "cct/commands.h"
#include "format/perf/samples.h"

/* The greatest share of samples that may lie in threads whose process is unknown. */
static const double MOST_UNASSIGNED = 0.02;

/* A launcher has at most this share of the samples of the busiest process below it. */
static const double MOST_OF_LAUNCHER = 0.05;

/* Companions, such as tee and sleep, have together at most this share of the samples. An idle one
 * is on the CPU for at most this share of its life. */
static const double MOST_OF_COMPANION = 0.05;

/* A helper thread is on the CPU for at most this share of its life. */
static const double MOST_OF_HELPER = 0.01;

enum {
    MOST_GENERATIONS = 64 /* process ids are used again, so parents can form a circle */
};

struct perf_process {
    uint32_t pid, command, number;
    double samples, most_below, life, time_on_cpu;
    unsigned signs;
    bool is_launcher;
};

struct perf_processes {
    struct perf_process *items; /* sorted by id */
    size_t count, capacity;
};

unsigned perf_signs_of_file(const char *path) {
    const char *base = path_base(path);
    return !strstr(base, ".so") || strstr(base, "omp.") || strstr(base, "omp5.") ? PERF_SIGN_PROGRAM
                                                                                 : 0;
}

static bool is_main_thread(const struct perf_thread *thread) {
    return thread->signs & (PERF_SIGN_MPI | PERF_SIGN_MAIN_THREAD);
}

static bool is_launcher(const char *command) {
    return command_kind_of(command) == COMMAND_LAUNCHER || strcmp(command, "perf") == 0 ||
           strcmp(command, "perf-exec") == 0;
}

/* By default perf script prints no process id, but a main thread's id is that of its process. Such
 * a thread has main() or MPI in a stack; the former alone is often lost to missing frame pointers.
 */
static bool find_pids(struct perf_samples *samples) {
    double total = 0;
    double unassigned = 0;
    size_t mpi_threads = 0;
    for (size_t i = 0; i < samples->threads.count; i++) {
        const struct perf_thread *thread = samples->threads.items[i];
        total += (double)thread->samples;
        if (!is_main_thread(thread) && !is_launcher(names_get(&samples->commands, thread->command)))
            unassigned += (double)thread->samples;
        mpi_threads += (thread->signs & PERF_SIGN_MPI) != 0;
    }
    if (mpi_threads < 2)
        return false;
    if (unassigned > MOST_UNASSIGNED * total) {
        decoded_warn(samples->decoded,
                     "it has no process ids, so its MPI ranks are all threads of one process; give "
                     "perf.data itself, or run perf script -F +pid");
        return false;
    }
    for (size_t i = 0; i < samples->threads.count; i++) {
        struct perf_thread *thread = samples->threads.items[i];
        thread->pid = is_main_thread(thread) ? thread->tid : 0;
    }
    return true;
}

static int compare_processes(const void *left, const void *right) {
    return COMPARE(((const struct perf_process *)left)->pid,
                   ((const struct perf_process *)right)->pid);
}

static struct perf_process *find_process(const struct perf_processes *processes, uint32_t pid) {
    struct perf_process wanted = {.pid = pid};
    return bsearch(&wanted, processes->items, processes->count, sizeof wanted, compare_processes);
}

static double life_of(const struct perf_thread *thread) {
    return (double)(thread->profile.span.end - thread->profile.span.start);
}

static bool tells_time_on_cpu(const struct perf_samples *samples) {
    return samples->has_switches || samples->traced.kind >= PERF_EVENT_CYCLES;
}

/* A process has the command of its main thread, if that was sampled. */
static void list_processes(const struct perf_samples *samples, struct perf_processes *processes) {
    struct id_map numbers = {0};
    for (size_t i = 0; i < samples->threads.count; i++) {
        const struct perf_thread *thread = samples->threads.items[i];
        bool is_new;
        uint32_t number = id_map_number(&numbers, thread->pid, &is_new);
        array_extend(processes, number);
        struct perf_process *process = &processes->items[number - 1];
        process->pid = thread->pid;
        process->samples += (double)thread->samples;
        process->time_on_cpu += (double)thread->time_on_cpu;
        process->life = MAX(process->life, life_of(thread));
        process->signs |= thread->signs;
        if (is_new || thread->tid == thread->pid)
            process->command = thread->command;
    }
    id_map_free(&numbers);
    array_sort(processes, compare_processes);
}

static void find_launchers(struct perf_samples *samples, struct perf_processes *processes) {
    double total = 0;
    for (size_t i = 0; i < processes->count; i++) {
        const struct perf_process *process = &processes->items[i];
        total += process->samples;
        uint32_t pid = process->pid;
        for (size_t up = 0; up < MOST_GENERATIONS && (pid = id_map_get(&samples->parents, pid));
             up++) {
            struct perf_process *ancestor = find_process(processes, pid);
            if (ancestor)
                ancestor->most_below = MAX(ancestor->most_below, process->samples);
        }
    }
    bool has_program = false;
    for (size_t i = 0; i < processes->count; i++) {
        struct perf_process *process = &processes->items[i];
        const char *command = names_get(&samples->commands, process->command);
        /* Text does not say who started whom, so there only the name tells. */
        bool is_wrapper = command_kind_of(command) == COMMAND_WRAPPER;
        process->is_launcher = is_launcher(command) ||
                               (is_wrapper && process->samples < total / 2) ||
                               process->samples < MOST_OF_LAUNCHER * process->most_below;
        has_program |= !process->is_launcher && process->samples > 0;
    }
    for (size_t i = 0; !has_program && i < processes->count; i++)
        processes->items[i].is_launcher = false;
}

static bool may_be_companion(const struct perf_samples *samples, const struct perf_process *process,
                             const struct perf_process *busiest) {
    bool is_idle =
        tells_time_on_cpu(samples) && process->time_on_cpu < MOST_OF_COMPANION * process->life;
    return !process->is_launcher && process->command != busiest->command &&
           process->samples < MOST_OF_COMPANION * busiest->samples &&
           !(process->signs & PERF_SIGN_MPI) && (is_idle || busiest->signs & PERF_SIGN_MPI);
}

/* In `app | tee log`, half of the wall time is that of tee, and beside an MPI program mkdir would
 * pass for a rank. Such commands are no more a part of the program than their script is. */
static void find_companions(const struct perf_samples *samples, struct perf_processes *processes) {
    if (processes->count == 0)
        return;
    struct perf_process *all = processes->items;
    const struct perf_process *busiest = all;
    double total = 0;
    double of_companions = 0;
    for (size_t i = 0; i < processes->count; i++) {
        total += all[i].samples;
        busiest = all[i].samples > busiest->samples ? &all[i] : busiest;
    }
    for (size_t i = 0; i < processes->count; i++)
        of_companions += may_be_companion(samples, &all[i], busiest) ? all[i].samples : 0;
    if (of_companions >= MOST_OF_COMPANION * total || busiest->is_launcher || !busiest->pid)
        return;
    for (size_t i = 0; i < processes->count; i++)
        all[i].is_launcher |= may_be_companion(samples, &all[i], busiest);
}

/* A thread that waits takes no samples, so no stack shows that it only waits for events. Its
 * idleness must tell, and that it never ran the program's code. */
static enum thread_role role_of(const struct perf_samples *samples,
                                const struct perf_thread *thread) {
    if (thread->pid == 0)
        return samples->has_pids && thread->tid == 0 ? THREAD_HELPER : THREAD_UNSTATED;
    if (thread->tid == thread->pid)
        return THREAD_MAIN;
    bool is_idle = tells_time_on_cpu(samples) &&
                   (double)thread->time_on_cpu < MOST_OF_HELPER * life_of(thread);
    return is_idle && !(thread->signs & PERF_SIGN_PROGRAM) ? THREAD_HELPER : THREAD_WORKER;
}

void perf_number_processes(struct perf_samples *samples) {
    if (!samples->has_pids)
        find_pids(samples);
    struct perf_processes processes = {0};
    list_processes(samples, &processes);
    find_launchers(samples, &processes);
    find_companions(samples, &processes);
    uint32_t count = 0;
    for (int comes_last = 0; comes_last <= 1; comes_last++) {
        for (size_t i = 0; i < processes.count; i++) {
            struct perf_process *process = &processes.items[i];
            if ((process->is_launcher || process->pid == 0) == comes_last)
                process->number = count++;
        }
    }
    for (size_t i = 0; i < samples->threads.count; i++) {
        struct perf_thread *thread = samples->threads.items[i];
        const struct perf_process *process = find_process(&processes, thread->pid);
        thread->profile.has_no_rank = true;
        thread->profile.rank = process->number;
        thread->profile.role =
            process->is_launcher && thread->pid ? THREAD_LAUNCHER : role_of(samples, thread);
    }
    array_free(&processes);
}
