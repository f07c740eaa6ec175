// Two threads look up a cache, and compute each missing entry under its writer's lock.
#include "busy.h"

#include <mutex>
#include <shared_mutex>
#include <thread>

static std::shared_timed_mutex cache;

CALLED void fill_entry() {
    std::unique_lock<std::shared_timed_mutex> writing(cache);
    BUSY(12);
}

CALLED void answer() {
    for (int query = 0; query < 32; query++) {
        fill_entry();
        BUSY(2);
    }
}

int main() {
    std::thread other(answer);
    answer();
    other.join();
    return 0;
}
