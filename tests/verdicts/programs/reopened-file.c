/* Each look-up opens, reads and closes a file anew. */
#include "busy.h"

#include <stdio.h>

static volatile int letter;

CALLED void look_up_rates(void) {
    for (int reaction = 0; reaction < 30000; reaction++) {
        FILE *table = fopen("/dev/zero", "r");
        if (!table)
            return;
        letter = fgetc(table);
        fclose(table);
    }
}

CALLED void burn_network(void) {
    BUSY(25);
}

int main(void) {
    for (int zone = 0; zone < 12; zone++) {
        look_up_rates();
        burn_network();
    }
    return 0;
}
