/* Functions, threads and processes that end in unusual ways, for -finstrument-functions. */
#include "common.h"

#include <semaphore.h>
#include <sys/wait.h>
#include <unistd.h>

static sem_t is_running;
static pthread_key_t key;
static pthread_t main_thread;

static void leaf(void) {
}

static void exit_deep(int depth) {
    if (depth)
        exit_deep(depth - 1);
    sleep_milliseconds(20);
    exit(3);
}

static void release(void *unused) {
    (void)unused;
}

static void quit(void) {
    pthread_exit(NULL);
}

static void *quitter(void *unused) {
    REQUIRE(pthread_key_create(&key, release) == 0 && pthread_setspecific(key, &key) == 0);
    quit();
    return unused;
}

static void *sleeper(void *unused) {
    sem_post(&is_running);
    pause();
    return unused;
}

static void *spinner(void *unused) {
    leaf();
    sem_post(&is_running);
    for (;;)
        leaf();
    return unused;
}

static void *survivor(void *unused) {
    pthread_join(main_thread, NULL);
    leaf();
    return unused;
}

static void spawn(char *program) {
    if (fork() == 0) {
        if (program)
            execl(program, program, "leaf", (char *)NULL);
        leaf();
        exit(0);
    }
    wait(NULL);
}

static void fail_to_execute(void) {
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    if (vfork() == 0)
        exit(127);
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    int status;
    REQUIRE(wait(&status) > 0 && WEXITSTATUS(status) == 127);
}

static void at_exit(void) {
    leaf();
}

__attribute__((constructor)) static void construct(void) {
}

__attribute__((destructor)) static void destruct(void) {
}

static void leave_threads_running(void) {
    start_thread(sleeper);
    sem_wait(&is_running);
    start_thread(spinner);
    sem_wait(&is_running);
    sleep_milliseconds(20);
}

int main(int argc, char **argv) {
    sem_init(&is_running, 0, 0);
    if (SCENARIO("exit")) {
        atexit(at_exit);
        exit_deep(2);
    } else if (SCENARIO("pthread_exit")) {
        pthread_join(start_thread(quitter), NULL);
    } else if (SCENARIO("cancel")) {
        pthread_t thread = start_thread(sleeper);
        sem_wait(&is_running);
        pthread_cancel(thread);
        pthread_join(thread, NULL);
    } else if (SCENARIO("running")) {
        leave_threads_running();
    } else if (SCENARIO("main-first")) {
        main_thread = pthread_self();
        start_thread(survivor);
        quit();
    } else if (SCENARIO("fork") || SCENARIO("exec")) {
        for (int i = 0; i < 5; i++)
            leaf();
        spawn(SCENARIO("exec") ? argv[0] : NULL);
        spawn(SCENARIO("exec") ? argv[0] : NULL);
    } else if (SCENARIO("vfork")) {
        for (int i = 0; i < 3; i++) {
            fail_to_execute();
            leaf();
        }
    } else if (SCENARIO("chdir")) {
        REQUIRE(chdir("elsewhere") == 0);
    } else if (SCENARIO("abandon")) {
        pthread_join(start_thread(quitter), NULL);
        _exit(0);
    } else {
        leaf();
    }
    return 0;
}
