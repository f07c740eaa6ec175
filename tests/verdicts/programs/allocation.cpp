// A list is built and thrown away in every step.
#include "busy.h"

#include <cstddef>
#include <list>

namespace mesh {
CALLED size_t neighbours(int count) {
    std::list<int> found;
    for (int i = 0; i < count; i++)
        found.push_back(i);
    return found.size();
}

CALLED void smooth() {
    BUSY(0.3);
}
} // namespace mesh

int main() {
    size_t sum = 0;
    for (int step = 0; step < 1000; step++) {
        sum += mesh::neighbours(30000);
        mesh::smooth();
    }
    return sum == 0;
}
