// Each look-up builds its key anew, on the heap.
#include "busy.h"

#include <string>

static volatile char last_letter;

CALLED void make_keys() {
    for (unsigned i = 0; i < 2000000; i++) {
        std::string key(1100 + i % 8 * 64, 'k');
        last_letter = key[i % 1000];
    }
}

CALLED void evaluate() {
    BUSY(15);
}

int main() {
    for (int step = 0; step < 10; step++) {
        make_keys();
        evaluate();
    }
    return 0;
}
