#include "process_state.h"

#include "aggregate.h"
#include "elf_symbols.h"
#include "guard.h"
#include "hpcprobe.h"
#include "profile_files.h"
#include "settings.h"
#include "whole_file.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    WRITER_STACK = 8 * 1024 * 1024
};

static pthread_once_t once = PTHREAD_ONCE_INIT;
static _Atomic pid_t own_pid;
static pthread_key_t exit_key;
static atomic_bool has_exit_key, has_lost_thread, is_finished;

/* Under the tables' lock. Thread 0 is the main thread even if it makes no call, and stays to the
 * end, because its file holds the aggregates. */
static struct recorder *threads, *_Atomic main_thread;
static uint32_t thread_count;

/* Held while writing, and to take a thread off the list. It comes before the tables' lock. */
static pthread_mutex_t writer_lock = PTHREAD_MUTEX_INITIALIZER;

static struct recorder *enlist(struct recorder *recorder) {
    if (!recorder)
        return NULL;
    recorder->id = thread_count++;
    recorder->link = &threads;
    recorder->next = threads;
    if (threads)
        threads->link = &recorder->next;
    threads = recorder;
    return recorder;
}

static void delist(struct recorder *recorder) {
    struct guard guard;
    guard_lock_tables(&guard);
    *recorder->link = recorder->next;
    if (recorder->next)
        recorder->next->link = recorder->link;
    guard_unlock_tables(&guard);
}

struct write_job {
    struct recorder *only; /* NULL for all threads */
    uint64_t now;
    bool is_done;
    sem_t has_ended; /* for the last job only */
};

static void *run_job(void *argument) {
    local.is_muted = true;
    struct write_job *job = argument;
    struct guard guard;
    guard_lock_tables(&guard);
    if (!main_thread && aggregates_are_used())
        main_thread = enlist(recorder_create());
    struct recorder *first = threads;
    uint32_t count = thread_count;
    guard_unlock_tables(&guard);

    job->is_done = !has_lost_thread || report_failure(settings.directory, ENOMEM);
    if (!first)
        return NULL;
    if (!profile_files_claim(count, !job->only))
        job->is_done = false;
    else if (job->only)
        job->is_done &= profile_files_write(job->only, job->now);
    else
        for (struct recorder *recorder = first; recorder; recorder = recorder->next)
            job->is_done &= profile_files_write(recorder, job->now);
    return NULL;
}

/* This thread must not end. If the program's last thread has, the C library would take this one for
 * the last and call exit() a second time, which deadlocks from glibc 2.41 on. */
static void *run_last_job(void *argument) {
    struct write_job *job = argument;
    run_job(job);
    sem_post(&job->has_ended);
    while (pause() < 0)
        continue;
    return NULL;
}

static void wait_for(pthread_t writer, struct write_job *job, bool is_last) {
    if (!is_last)
        pthread_join(writer, NULL);
    while (is_last && sem_wait(&job->has_ended) != 0)
        continue;
}

/* In a thread of its own: reading DWARF takes more stack than the program's thread may have, and a
 * SIGXFSZ or SIGPIPE, which the guard has blocked, ends with that thread. */
static bool write_profiles(struct recorder *only, bool is_last) {
    if (is_finished || !(main_thread || has_lost_thread || aggregates_are_used()))
        return !is_finished;
    struct write_job job = {.only = only, .now = clock_ticks()};
    sem_init(&job.has_ended, 0, 0);
    pthread_t writer;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WRITER_STACK);
    if (pthread_create(&writer, &attributes, is_last ? run_last_job : run_job, &job) == 0)
        wait_for(writer, &job, is_last);
    else
        run_job(&job);
    pthread_attr_destroy(&attributes);
    return job.is_done;
}

static void retire(struct recorder *recorder) {
    recorder_charge(recorder, &recorder->root);
    recorder->has_ended = true;
    pthread_mutex_lock(&writer_lock);
    write_profiles(recorder, false);
    if (recorder != main_thread) {
        delist(recorder);
        recorder_destroy(recorder);
    }
    pthread_mutex_unlock(&writer_lock);
}

/* Other keys' destructors may be instrumented, so it waits for later rounds of them; but not for
 * the last, in which the sanitizers take the thread apart. */
static void end_thread(void *argument) {
    struct recorder *recorder = argument;
    struct guard guard;
    guard_enter(&guard);
    recorder_pop_to(recorder, &recorder->bottom);
    if (++recorder->exit_rounds < PTHREAD_DESTRUCTOR_ITERATIONS - 1) {
        pthread_setspecific(exit_key, recorder);
    } else {
        retire(recorder);
        guard.outside = (struct local){.is_muted = true};
    }
    guard_leave(&guard);
}

/* The child measures only its own work, as thread 0 of another context. */
static void start_child(void) {
    struct guard guard;
    guard_enter(&guard);
    own_pid = getpid();
    guard_after_fork();
    recorders_after_fork();
    if (pthread_mutex_trylock(&writer_lock) == 0)
        pthread_mutex_unlock(&writer_lock);
    else
        symbols_abandon();
    writer_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    threads = NULL;
    thread_count = 0;
    main_thread = enlist(guard.outside.recorder);
    if (main_thread)
        recorder_restart(main_thread);
    aggregates_restart();
    profile_files_after_fork();
    guard_leave(&guard);
}

static void start_once(void) {
    own_pid = getpid();
    settings_read();
    profile_files_start();
    clock_start(settings.may_use_counter);
    has_exit_key = pthread_key_create(&exit_key, end_thread) == 0;
    pthread_atfork(NULL, NULL, start_child);
}

/* Instrumented constructors may run earlier, so the first hook starts the library too. */
__attribute__((constructor(101))) static void start_process(void) {
    struct guard guard;
    guard_enter(&guard);
    pthread_once(&once, start_once);
    settings_export();
    guard_leave(&guard);
}

struct recorder *process_add_thread(void) {
    pthread_once(&once, start_once);
    if (is_finished)
        return NULL;
    struct guard guard;
    guard_lock_tables(&guard);
    if (!main_thread)
        main_thread = enlist(recorder_create());
    struct recorder *recorder = main_thread;
    if (recorder && syscall(SYS_gettid) != own_pid)
        recorder = enlist(recorder_create());
    guard_unlock_tables(&guard);
    if (!recorder)
        has_lost_thread = true;
    else if (has_exit_key)
        pthread_setspecific(exit_key, recorder);
    return recorder;
}

void process_begin_unload(void) {
    struct guard guard;
    guard_lock_tables(&guard);
    recorders_count_unload(1);
    for (struct recorder *recorder = threads; recorder; recorder = recorder->next)
        recorder_close_fast_ways(recorder);
    guard_unlock_tables(&guard);
}

void process_end_unload(void) {
    struct guard guard;
    guard_lock_tables(&guard);
    modules_recheck_names();
    recorders_count_unload(-1);
    guard_unlock_tables(&guard);
}

bool process_is_borrowed(void) {
    return own_pid && own_pid != getpid();
}

static bool write_all(bool is_last) {
    struct guard guard;
    guard_enter(&guard);
    pthread_once(&once, start_once);
    pthread_mutex_lock(&writer_lock);
    bool is_done = write_profiles(NULL, is_last);
    if (is_last)
        is_finished = true;
    pthread_mutex_unlock(&writer_lock);
    guard_leave(&guard);
    return is_done;
}

int hpcprobe_write(void) {
    return !process_is_borrowed() && write_all(false) ? 0 : -1;
}

void process_finish(void) {
    /* Before the writing, which is not the program's time. */
    struct recorder *recorder = local.recorder;
    local = (struct local){.is_muted = true};
    if (recorder) {
        recorder_charge(recorder, recorder->top->timed);
        recorder->has_ended = true;
    }
    write_all(true);
    /* The static library may be part of a plug-in whose code is about to be unmapped. */
    if (atomic_exchange(&has_exit_key, false))
        pthread_key_delete(exit_key);
}

/* A child of vfork uses up its parent's exit handlers, and once it has run the last, the C library
 * accepts no more. So this one leaves itself to the parent, and does the rest of exit() here. */
static void handle_exit(int status, void *unused) {
    (void)unused;
    if (process_is_borrowed()) {
        process_finish_at_exit();
        fflush(NULL);
        _exit(status);
    }
    process_finish();
}

bool process_finish_at_exit(void) {
    return on_exit(handle_exit, NULL) == 0;
}
