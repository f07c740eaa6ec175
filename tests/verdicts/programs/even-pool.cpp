// Two threads share the work evenly, and the main thread waits for them to end.
#include "busy.h"

#include <thread>

CALLED void serve() {
    BUSY(600);
}

int main() {
    std::thread first(serve);
    std::thread second(serve);
    first.join();
    second.join();
}
