// Each round starts two equal tasks, and waits for their futures.
#include "busy.h"

#include <future>

CALLED int price_options() {
    BUSY(200);
    return 0;
}

int main() {
    int sum = 0;
    for (int round = 0; round < 4; round++) {
        auto first = std::async(std::launch::async, price_options);
        auto second = std::async(std::launch::async, price_options);
        sum += first.get() + second.get();
    }
    return sum;
}
