// A consumer waits on a condition for what the main thread is slow to parse.
#include "busy.h"

#include <condition_variable>
#include <mutex>
#include <thread>

static std::mutex mutex;
static std::condition_variable arrival;
static int parsed = 0;

CALLED void parse() {
    BUSY(40);
}

CALLED void store() {
    BUSY(10);
}

static void consume() {
    for (int item = 0; item < 20; item++) {
        std::unique_lock<std::mutex> lock(mutex);
        arrival.wait(lock, [&] { return parsed > item; });
        lock.unlock();
        store();
    }
}

int main() {
    std::thread consumer(consume);
    for (int item = 0; item < 20; item++) {
        parse();
        std::lock_guard<std::mutex> guard(mutex);
        parsed++;
        arrival.notify_one();
    }
    consumer.join();
}
