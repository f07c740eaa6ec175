#include "base/workers.h"

#include "base/memory.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    STACK_SIZE = 4 << 20, /* not left to `ulimit -s`, which on clusters may be anything */
    /* The creator alone can feed the threads and take their results. Among so many, a task in its
     * hands would hold up more work than it does. */
    MANY_THREADS = 8,
    FEW_JOBS = 4,
    /* One large item among small ones holds up all others, unless there are more slots. Those are
     * taken only as long as they hold a small share of the items. */
    ITEMS_PER_SLOT = 64,
};

struct workers {
    pthread_attr_t attributes;
    pthread_mutex_t lock;
    pthread_cond_t has_work, has_result;
    struct task *first, *last;
    pthread_t creator;
    ARRAY(pthread_t) threads;
    unsigned most_threads, idle_threads;
    bool is_ending;
};

unsigned workers_default_jobs(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (unsigned)CPU_COUNT(&allowed);
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return (unsigned)MAX(online, 1);
}

/* Called, and returns, with the lock held. */
static void run_first(struct workers *workers) {
    struct task *task = workers->first;
    workers->first = task->next;
    if (workers->first) /* each thread wakes the next, which spares the one that submits */
        pthread_cond_signal(&workers->has_work);
    pthread_mutex_unlock(&workers->lock);
    task->run(task);
    pthread_mutex_lock(&workers->lock);
    task->is_pending = false;
    if (task->is_awaited)
        pthread_cond_broadcast(&workers->has_result);
}

static void *work(void *argument) {
    struct workers *workers = argument;
    pthread_mutex_lock(&workers->lock);
    while (!workers->is_ending) {
        if (workers->first) {
            run_first(workers);
        } else {
            workers->idle_threads++;
            pthread_cond_wait(&workers->has_work, &workers->lock);
            workers->idle_threads--;
        }
    }
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

struct workers *workers_create(unsigned jobs) {
    struct workers *workers = allocate(1, sizeof *workers);
    pthread_attr_init(&workers->attributes);
    pthread_attr_setstacksize(&workers->attributes, STACK_SIZE);
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->has_work, NULL);
    pthread_cond_init(&workers->has_result, NULL);
    workers->creator = pthread_self();
    /* Each task may have a file open, and another that it writes. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        jobs = (unsigned)MIN(jobs, files.rlim_cur / 3);
    workers->most_threads = jobs ? jobs - 1 : 0;
    return workers;
}

unsigned workers_jobs(const struct workers *workers) {
    return workers->most_threads + 1;
}

void workers_submit(struct workers *workers, struct task *task) {
    pthread_mutex_lock(&workers->lock);
    bool has_backlog = workers->first != NULL;
    task->is_pending = true;
    task->is_awaited = false;
    task->next = NULL;
    *(has_backlog ? &workers->last->next : &workers->first) = task;
    workers->last = task;
    /* Threads start as work appears. If one cannot, the others and the waiter do its share. */
    pthread_t thread;
    if ((has_backlog || !workers->idle_threads) && workers->threads.count < workers->most_threads &&
        pthread_create(&thread, &workers->attributes, work, workers) == 0)
        array_push(&workers->threads, thread);
    pthread_mutex_unlock(&workers->lock);
    if (!has_backlog)
        pthread_cond_signal(&workers->has_work);
}

bool workers_are_few(const struct workers *workers) {
    return workers_jobs(workers) <= FEW_JOBS;
}

void workers_submit_write(struct workers *workers, struct task *task) {
    if (workers_are_few(workers))
        task->run(task);
    else
        workers_submit(workers, task);
}

void workers_wait(struct workers *workers, struct task *task) {
    pthread_mutex_lock(&workers->lock);
    bool only_waits =
        workers->threads.count >= MANY_THREADS && pthread_equal(workers->creator, pthread_self());
    task->is_awaited = true;
    while (task->is_pending) {
        if (workers->first && !only_waits)
            run_first(workers);
        else
            pthread_cond_wait(&workers->has_result, &workers->lock);
    }
    pthread_mutex_unlock(&workers->lock);
}

void workers_destroy(struct workers *workers) {
    pthread_mutex_lock(&workers->lock);
    workers->is_ending = true;
    pthread_cond_broadcast(&workers->has_work);
    pthread_mutex_unlock(&workers->lock);
    for (size_t i = 0; i < workers->threads.count; i++)
        pthread_join(workers->threads.items[i], NULL);
    array_free(&workers->threads);
    pthread_cond_destroy(&workers->has_work);
    pthread_cond_destroy(&workers->has_result);
    pthread_mutex_destroy(&workers->lock);
    pthread_attr_destroy(&workers->attributes);
    free(workers);
}

struct shared_loop {
    worker_step *step;
    void *shared;
    size_t count;
    atomic_size_t next;
};

struct loop_task {
    struct task task;
    struct shared_loop *loop;
    unsigned worker;
};

static void run_loop(struct task *task) {
    struct loop_task *own = (struct loop_task *)task;
    struct shared_loop *loop = own->loop;
    for (size_t item; (item = atomic_fetch_add(&loop->next, 1)) < loop->count;)
        loop->step(loop->shared, item, own->worker);
}

void workers_run_each(struct workers *workers, unsigned worker_count, size_t count,
                      worker_step *step, void *shared) {
    struct shared_loop loop = {.step = step, .shared = shared, .count = count};
    size_t used = MIN(worker_count, count);
    struct loop_task *tasks = allocate(used, sizeof *tasks);
    for (unsigned i = 0; i < used; i++) {
        tasks[i] = (struct loop_task){.task.run = run_loop, .loop = &loop, .worker = i};
        workers_submit(workers, &tasks[i].task);
    }
    for (size_t i = 0; i < used; i++)
        workers_wait(workers, &tasks[i].task);
    free(tasks);
}

struct making {
    struct task task;
    ordered_step *make;
    void *shared, *slot;
    size_t item;
    bool is_made;
    struct error error;
};

static void run_making(struct task *task) {
    struct making *making = (struct making *)task;
    making->is_made = making->make(making->shared, making->slot, making->item, &making->error);
}

bool ordered_run(const struct ordered_work *work, void *shared, size_t count,
                 struct workers *workers, size_t slot_count, struct error *error) {
    if (count == 0)
        return true;
    slot_count = MAX(MIN(slot_count, count), 1);
    struct making *makings = allocate(slot_count, sizeof *makings);
    for (size_t i = 0; i < slot_count; i++) {
        makings[i] = (struct making){.task.run = run_making, .make = work->make, .item = i};
        makings[i].shared = shared;
        makings[i].slot = allocate(1, work->slot_size);
        workers_submit(workers, &makings[i].task);
    }
    bool done = true;
    for (size_t item = 0; done && item < count; item++) {
        struct making *making = &makings[item % slot_count];
        workers_wait(workers, &making->task);
        if (!making->is_made)
            *error = making->error;
        done = making->is_made && (!work->take || work->take(shared, making->slot, item, error));
        making->item += slot_count;
        if (done && making->item < count)
            workers_submit(workers, &making->task);
    }
    for (size_t i = 0; i < slot_count; i++) {
        workers_wait(workers, &makings[i].task);
        work->free_slot(makings[i].slot);
        free(makings[i].slot);
    }
    free(makings);
    return done;
}

bool ordered_run_jobs(const struct ordered_work *work, void *shared, size_t count, unsigned jobs,
                      struct error *error) {
    size_t slots = MIN(MAX(count / ITEMS_PER_SLOT, 2 * (size_t)jobs), 8 * (size_t)jobs);
    struct workers *workers = workers_create(jobs);
    bool done = ordered_run(work, shared, count, workers, jobs > 1 ? slots : 1, error);
    workers_destroy(workers);
    return done;
}
