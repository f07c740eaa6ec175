/* Each of two phases starts two equal threads of its own. */
#include "busy.h"

#include <pthread.h>
#include <stddef.h>

CALLED void *map_words(void *unused) {
    BUSY(500);
    return unused;
}

CALLED void *reduce_counts(void *unused) {
    BUSY(250);
    return unused;
}

static void run_pair(void *(*task)(void *)) {
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, task, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

int main(void) {
    run_pair(map_words);
    run_pair(reduce_counts);
    return 0;
}
