// A static schedule gives one thread all the pixels that take many rays.
#include "busy.h"

CALLED void trace_rays(int rays) {
    BUSY(rays);
}

CALLED void shade() {
    BUSY(1);
}

int main() {
    for (int frame = 0; frame < 6; frame++) {
#pragma omp parallel for schedule(static)
        for (int row = 0; row < 32; row++) {
            trace_rays(row < 16 ? 7 : 1);
            shade();
        }
    }
    return 0;
}
