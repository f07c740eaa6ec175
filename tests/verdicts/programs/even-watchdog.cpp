// One thread computes, while another wakes now and then to look at its progress.
#include "busy.h"

#include <atomic>
#include <chrono>
#include <thread>

static std::atomic<bool> is_done(false);

CALLED void watch() {
    while (!is_done)
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

CALLED void anneal() {
    BUSY(800);
}

int main() {
    std::thread watchdog(watch);
    anneal();
    is_done = true;
    watchdog.join();
    return 0;
}
