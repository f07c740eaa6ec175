// One task of each batch is far longer than all others together.
#include "busy.h"

CALLED void small_front() {
    BUSY(3);
}

CALLED void root_front() {
    BUSY(100);
}

CALLED void factorise() {
#pragma omp parallel
#pragma omp single
    {
#pragma omp task
        root_front();
        for (int i = 0; i < 10; i++) {
#pragma omp task
            small_front();
        }
    }
}

int main() {
    for (int step = 0; step < 7; step++)
        factorise();
}
