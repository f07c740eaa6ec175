// C++ names, exceptions and scopes.
#include "common.h"

#include <hpcprobe.h>

namespace shapes {
template <typename T> struct Box {
    CALLED T area(T side) const {
        return side * side;
    }
};
} // namespace shapes

namespace {
CALLED void thrower(int value) {
    HPCPROBE_SCOPE("throwing");
    throw value;
}

CALLED void middle() {
    thrower(1);
}

CALLED void after() {
    volatile char space[1024];
    space[0] = 0;
}
} // namespace

int main() {
    for (int i = 0; i < 10; i++) {
        try {
            middle();
        } catch (int) {
            after();
        }
    }
    auto twice = [](int value) { return 2 * value; };
    return shapes::Box<int>().area(twice(2)) == 16 ? 0 : 1;
}
