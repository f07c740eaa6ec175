/* Between parallel loops, the main thread prints the field. */
#include "busy.h"

#include <stdio.h>

CALLED void relax(void) {
#pragma omp parallel
    BUSY(35);
}

CALLED void print_field(FILE *file) {
    for (int cell = 0; cell < 120000; cell++)
        fprintf(file, "%.12e\n", busy_seed / (cell + 3));
    rewind(file);
}

int main(void) {
    FILE *file = tmpfile();
    for (int step = 0; step < 10; step++) {
        relax();
        print_field(file);
    }
    return fclose(file);
}
