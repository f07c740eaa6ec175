// Two threads sort their halves evenly, and then the main thread merges them alone.
#include "busy.h"

#include <thread>

CALLED void sort_half() {
    BUSY(350);
}

CALLED void merge_halves() {
    BUSY(450);
}

int main() {
    std::thread left(sort_half);
    std::thread right(sort_half);
    left.join();
    right.join();
    merge_halves();
    return 0;
}
