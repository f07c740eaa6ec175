// Threads take a reader-writer lock for writing, and hold it for long.
#include "busy.h"

#include <mutex>
#include <shared_mutex>
#include <thread>

static std::shared_timed_mutex tally_lock;

CALLED void track() {
    BUSY(3);
}

CALLED void score() {
    std::unique_lock<std::shared_timed_mutex> writing(tally_lock);
    BUSY(17);
}

static void transport() {
    for (int particle = 0; particle < 25; particle++) {
        track();
        score();
    }
}

int main() {
    std::thread other(transport);
    transport();
    other.join();
}
