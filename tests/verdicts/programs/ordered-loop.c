/* Most of each iteration must run in order. */
#include "busy.h"

CALLED void encode(void) {
    BUSY(4);
}

CALLED void append(void) {
    BUSY(28);
}

CALLED void convert(void) {
#pragma omp parallel for ordered schedule(static, 1)
    for (int frame = 0; frame < 30; frame++) {
        encode();
#pragma omp ordered
        append();
    }
}

int main(void) {
    convert();
    return 0;
}
