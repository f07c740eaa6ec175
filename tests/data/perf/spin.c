/* Two threads that spend known shares of their time in known call paths. */
#include <pthread.h>
#include <stddef.h>
#include <sys/prctl.h>

static void spin(long turns) {
    for (volatile long turn = 0; turn < turns; turn++) {
    }
}

static void light(void) {
    spin(20000000);
}

static void heavy(void) {
    spin(60000000);
}

static void *worker(void *unused) {
    prctl(PR_SET_NAME, "pool worker 1");
    heavy();
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    light();
    heavy();
    return pthread_join(thread, NULL);
}
