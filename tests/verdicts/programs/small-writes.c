/* Each value is logged with a system call of its own. */
#include "busy.h"

#include <stdio.h>
#include <unistd.h>

CALLED void integrate(void) {
    BUSY(25);
}

CALLED int log_values(int file) {
    int failures = 0;
    for (long value = 0; value < 60000; value++)
        failures += pwrite(file, &value, sizeof value, value * 8) < 0;
    return failures;
}

int main(void) {
    int file = fileno(tmpfile());
    int failures = 0;
    for (int step = 0; step < 10; step++) {
        integrate();
        failures += log_values(file);
    }
    return failures;
}
