/* The threads insert into one tree, and hold its OpenMP lock while they do. */
#include "busy.h"

#include <omp.h>

static omp_lock_t tree;

CALLED void insert_body(void) {
    omp_set_lock(&tree);
    BUSY(10);
    omp_unset_lock(&tree);
}

CALLED void locate_cell(void) {
    BUSY(2);
}

int main(void) {
    omp_init_lock(&tree);
#pragma omp parallel for schedule(dynamic)
    for (int body = 0; body < 80; body++) {
        locate_cell();
        insert_body();
    }
    return 0;
}
