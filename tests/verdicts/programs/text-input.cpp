// The table of materials is parsed from text again in each step.
#include "busy.h"

#include <fstream>

CALLED double load_materials() {
    double sum = 0;
    std::ifstream file("materials.txt");
    for (double value; file >> value;)
        sum += value;
    return sum;
}

CALLED void advance() {
    BUSY(10);
}

int main() {
    std::ofstream file("materials.txt");
    for (int i = 0; i < 100000; i++)
        file << "1.234567890123e-3\n";
    file.close();
    double sum = 0;
    for (int step = 0; step < 30; step++) {
        sum += load_materials();
        advance();
    }
    return std::remove("materials.txt") + (sum == 0);
}
