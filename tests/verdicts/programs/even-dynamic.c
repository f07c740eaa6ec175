/* The iterations differ, and the schedule makes up for that. */
#include "busy.h"

CALLED void cheap_cell(void) {
    BUSY(1);
}

CALLED void costly_cell(void) {
    BUSY(6);
}

int main(void) {
    for (int step = 0; step < 5; step++) {
#pragma omp parallel for schedule(dynamic)
        for (int cell = 0; cell < 100; cell++)
            cell < 30 && cell % 2 == 0 ? costly_cell() : cheap_cell();
    }
    return 0;
}
