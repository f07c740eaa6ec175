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
    struct ordering *ordering; /* while ordered_run() runs */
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

static bool ordering_step(struct workers *workers);

static void *work(void *argument) {
    struct workers *workers = argument;
    pthread_mutex_lock(&workers->lock);
    while (!workers->is_ending) {
        if (workers->first) {
            run_first(workers);
        } else if (!workers->ordering || !ordering_step(workers)) {
            workers->idle_threads++;
            pthread_cond_wait(&workers->has_work, &workers->lock);
            workers->idle_threads--;
        }
    }
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

/* Threads start as work appears. If one cannot, the others and the waiter do its share. */
static void add_thread(struct workers *workers) {
    pthread_t thread;
    if (workers->threads.count < workers->most_threads &&
        pthread_create(&thread, &workers->attributes, work, workers) == 0)
        array_push(&workers->threads, thread);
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
    if (has_backlog || !workers->idle_threads)
        add_thread(workers);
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

static bool is_creator(const struct workers *workers) {
    return pthread_equal(workers->creator, pthread_self());
}

static bool only_waits(const struct workers *workers) {
    return workers->threads.count >= MANY_THREADS && is_creator(workers);
}

void workers_wait(struct workers *workers, struct task *task) {
    pthread_mutex_lock(&workers->lock);
    task->is_awaited = true;
    while (task->is_pending) {
        if (workers->first && !only_waits(workers))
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

struct ordered_slot {
    void *contents; /* NULL until it is first used */
    pthread_t maker;
    bool is_made, is_sound;
    struct error error;
};

struct ordering {
    const struct ordered_work *work;
    void *shared;
    size_t count, slot_count;
    struct ordered_slot *slots;
    size_t *slot_of_item;     /* a ring */
    ARRAY(size_t) free_slots; /* in the order in which they became so */
    size_t started, taken, busy_threads;
    bool is_taking;
    const struct error *failure;
};

static struct ordered_slot *slot_to_take(const struct ordering *ordering) {
    if (ordering->is_taking || ordering->failure || ordering->taken == ordering->started)
        return NULL;
    size_t number = ordering->slot_of_item[ordering->taken % ordering->slot_count];
    return ordering->slots[number].is_made ? &ordering->slots[number] : NULL;
}

static bool can_make(const struct ordering *ordering) {
    return ordering->started < ordering->count && ordering->free_slots.count && !ordering->failure;
}

static bool is_own(const struct ordered_slot *slot) {
    return !slot->contents || pthread_equal(slot->maker, pthread_self());
}

/* The last free slot that is in no other thread's cache, or NULL. */
static size_t *find_own_slot(const struct ordering *ordering) {
    for (size_t i = ordering->free_slots.count; i-- > 0;) {
        if (is_own(&ordering->slots[ordering->free_slots.items[i]]))
            return &ordering->free_slots.items[i];
    }
    return NULL;
}

/* Without the lock, and after calling for help if there is more to do. The creator sleeps on
 * `has_result`. */
static bool run_step(struct workers *workers, ordered_step *step, struct ordered_slot *slot,
                     size_t item) {
    struct ordering *ordering = workers->ordering;
    bool has_more = can_make(ordering) || slot_to_take(ordering);
    bool needs_worker = ordering->work->is_taken_by_maker ? has_more : can_make(ordering);
    if (needs_worker && !workers->idle_threads)
        add_thread(workers);
    ordering->busy_threads++;
    pthread_mutex_unlock(&workers->lock);
    if (needs_worker)
        pthread_cond_signal(&workers->has_work);
    if (has_more)
        pthread_cond_broadcast(&workers->has_result);
    bool done = step(ordering->shared, slot->contents, item, &slot->error);
    pthread_mutex_lock(&workers->lock);
    ordering->busy_threads--;
    return done;
}

static void make_next(struct workers *workers, size_t *free_slot) {
    struct ordering *ordering = workers->ordering;
    size_t item = ordering->started++;
    struct ordered_slot *slot = &ordering->slots[*free_slot];
    ordering->slot_of_item[item % ordering->slot_count] = *free_slot;
    memmove(free_slot, free_slot + 1,
            (size_t)(&array_last(&ordering->free_slots) - free_slot) * sizeof *free_slot);
    ordering->free_slots.count--;
    if (!slot->contents)
        slot->contents = allocate(1, ordering->work->slot_size);
    slot->maker = pthread_self();
    slot->is_made = false;
    slot->is_sound = run_step(workers, ordering->work->make, slot, item);
    slot->is_made = true;
}

static void take_next(struct workers *workers, struct ordered_slot *slot) {
    struct ordering *ordering = workers->ordering;
    ordered_step *take = ordering->work->take;
    ordering->is_taking = true;
    if (!slot->is_sound || (take && !run_step(workers, take, slot, ordering->taken)))
        ordering->failure = &slot->error;
    ordering->is_taking = false;
    ordering->taken++;
    array_push(&ordering->free_slots, (size_t)(slot - ordering->slots));
}

static bool is_over(const struct ordering *ordering) {
    return (ordering->failure || ordering->taken == ordering->count) && !ordering->busy_threads;
}

/* Between cores that share no cache, moving an item can cost more than making it. So a thread keeps
 * to its own slots, and turns to another's only where it would have to wait. */
static bool ordering_step(struct workers *workers) {
    struct ordering *ordering = workers->ordering;
    struct ordered_slot *made = slot_to_take(ordering);
    bool by_maker = ordering->work->is_taken_by_maker;
    size_t *own = by_maker && can_make(ordering) ? find_own_slot(ordering) : NULL;
    bool takes = made && (by_maker ? is_own(made) || !own : is_creator(workers));
    bool makes = !takes && can_make(ordering) && !only_waits(workers) &&
                 (own || !by_maker || !ordering->is_taking);
    if (takes)
        take_next(workers, made);
    if (makes)
        make_next(workers, own ? own : ordering->free_slots.items);
    bool leaves = workers->first || !(takes || makes); /* for a task, or to sleep */
    if (leaves && (slot_to_take(ordering) || is_over(ordering)))
        pthread_cond_broadcast(&workers->has_result);
    return takes || makes;
}

bool ordered_run(const struct ordered_work *work, void *shared, size_t count,
                 struct workers *workers, size_t slot_count, struct error *error) {
    slot_count = MAX(MIN(slot_count, count), 1);
    struct ordering ordering = {work,
                                shared,
                                count,
                                slot_count,
                                allocate(slot_count, sizeof *ordering.slots),
                                .slot_of_item = allocate(slot_count, sizeof(size_t))};
    for (size_t i = 0; i < slot_count; i++)
        array_push(&ordering.free_slots, i);
    pthread_mutex_lock(&workers->lock);
    workers->ordering = &ordering;
    while (!is_over(&ordering)) {
        if (can_make(&ordering) && only_waits(workers))
            pthread_cond_signal(&workers->has_work);
        if (!ordering_step(workers))
            pthread_cond_wait(&workers->has_result, &workers->lock);
    }
    workers->ordering = NULL;
    pthread_mutex_unlock(&workers->lock);
    if (ordering.failure)
        *error = *ordering.failure;
    for (size_t i = 0; i < slot_count; i++) {
        if (ordering.slots[i].contents && work->free_slot)
            work->free_slot(ordering.slots[i].contents);
        free(ordering.slots[i].contents);
    }
    free(ordering.slots);
    free(ordering.slot_of_item);
    array_free(&ordering.free_slots);
    return !ordering.failure;
}

bool ordered_run_jobs(const struct ordered_work *work, void *shared, size_t count, unsigned jobs,
                      struct error *error) {
    size_t slots = MIN(MAX(count / ITEMS_PER_SLOT, 2 * (size_t)jobs), 8 * (size_t)jobs);
    struct workers *workers = workers_create(jobs);
    bool done = ordered_run(work, shared, count, workers, jobs > 1 ? slots : 1, error);
    workers_destroy(workers);
    return done;
}
