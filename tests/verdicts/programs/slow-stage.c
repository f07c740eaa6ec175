/* Two threads form a pipeline with semaphores, and its second stage is slow. */
#include "busy.h"

#include <pthread.h>
#include <semaphore.h>

static sem_t full, empty;

CALLED void decode(void) {
    BUSY(4);
}

CALLED void filter(void) {
    BUSY(20);
}

static void *consume(void *nothing) {
    for (int frame = 0; frame < 40; frame++) {
        sem_wait(&full);
        filter();
        sem_post(&empty);
    }
    return nothing;
}

int main(void) {
    pthread_t consumer;
    sem_init(&full, 0, 0);
    sem_init(&empty, 0, 2);
    pthread_create(&consumer, NULL, consume, NULL);
    for (int frame = 0; frame < 40; frame++) {
        sem_wait(&empty);
        decode();
        sem_post(&full);
    }
    return pthread_join(consumer, NULL);
}
