/* A reader and an encoder take equally long for each frame, and a semaphore hands the frames on. */
#include "busy.h"

#include <pthread.h>
#include <semaphore.h>
#include <stddef.h>

enum {
    FRAMES = 60
};

static sem_t ready;

CALLED void *encode(void *unused) {
    for (int frame = 0; frame < FRAMES; frame++) {
        sem_wait(&ready);
        BUSY(12);
    }
    return unused;
}

CALLED void demultiplex(void) {
    BUSY(12);
}

int main(void) {
    pthread_t encoder;
    sem_init(&ready, 0, 0);
    pthread_create(&encoder, NULL, encode, NULL);
    for (int frame = 0; frame < FRAMES; frame++) {
        demultiplex();
        sem_post(&ready);
    }
    return pthread_join(encoder, NULL);
}
