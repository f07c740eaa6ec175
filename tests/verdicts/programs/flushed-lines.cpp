// Each line of the trajectory is flushed by std::endl.
#include "busy.h"

#include <fstream>

CALLED void write_frame(std::ofstream &file) {
    for (int atom = 0; atom < 100000; atom++)
        file << atom << ' ' << 0.5 * atom << std::endl;
}

CALLED void advance() {
    BUSY(25);
}

int main() {
    std::ofstream file("/dev/null");
    for (int frame = 0; frame < 12; frame++) {
        advance();
        write_frame(file);
    }
    return 0;
}
