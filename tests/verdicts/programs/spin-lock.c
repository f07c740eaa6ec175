/* Two threads bin their events under one spin lock. */
#include "busy.h"

#include <pthread.h>
#include <stddef.h>

static pthread_spinlock_t histogram;

CALLED void bin_events(void) {
    pthread_spin_lock(&histogram);
    BUSY(11);
    pthread_spin_unlock(&histogram);
}

CALLED void *analyse(void *unused) {
    for (int batch = 0; batch < 36; batch++) {
        BUSY(2);
        bin_events();
    }
    return unused;
}

int main(void) {
    pthread_t other;
    pthread_spin_init(&histogram, PTHREAD_PROCESS_PRIVATE);
    pthread_create(&other, NULL, analyse, NULL);
    analyse(NULL);
    return pthread_join(other, NULL);
}
