/* One thread pauses in every step. */
#include "busy.h"

#include <time.h>

CALLED void smooth(void) {
    BUSY(35);
}

CALLED void throttle(void) {
    struct timespec left = {0, 35000000};
    while (nanosleep(&left, &left) != 0)
        continue;
}

int main(void) {
    for (int step = 0; step < 10; step++) {
        smooth();
        throttle();
    }
    return 0;
}
