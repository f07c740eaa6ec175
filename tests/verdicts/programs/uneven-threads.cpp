// One of two threads is given most of the input, and the other ends early.
#include "busy.h"

#include <thread>

CALLED void compress(int blocks) {
    BUSY(10 * blocks);
}

CALLED void serve(int blocks) {
    BUSY(100);
    compress(blocks);
    BUSY(1);
}

int main() {
    std::thread first(serve, 10);
    std::thread second(serve, 60);
    first.join();
    second.join();
}
