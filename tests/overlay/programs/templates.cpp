// Templates, members and the standard library, inlined deeply, for comparison with addr2line.
#include <algorithm>
#include <vector>

namespace mesh {
template <typename T> struct grid {
    std::vector<T> cells;
    __attribute__((noinline)) T median(int skipped) {
        std::sort(cells.begin() + skipped, cells.end());
        return cells[cells.size() / 2];
    }
};
} // namespace mesh

int main(int argc, char **) {
    mesh::grid<double> grid;
    for (int i = 0; i < argc * 100; i++)
        grid.cells.push_back(i % 7);
    return static_cast<int>(grid.median(argc));
}
