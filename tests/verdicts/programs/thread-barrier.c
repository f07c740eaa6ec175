/* POSIX threads meet at a barrier, and one has more of the boundary. */
#include "busy.h"

#include <pthread.h>

static pthread_barrier_t barrier;

CALLED void interior(void) {
    BUSY(8);
}

CALLED void boundary(long id) {
    BUSY(id == 1 ? 16 : 2);
}

static void *work(void *id) {
    for (int step = 0; step < 30; step++) {
        interior();
        boundary((long)id);
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

int main(void) {
    pthread_t other;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&other, NULL, work, (void *)1);
    work(NULL);
    return pthread_join(other, NULL);
}
