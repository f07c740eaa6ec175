// Functions to which g++'s DWARF gives no whole name, or no place.
volatile double sum;

namespace {
__attribute__((noinline)) void hidden(int count) {
    for (int i = 0; i < count; i++)
        sum = sum + i;
}
} // namespace

int main(int count, char **) {
    auto first = [](int limit) __attribute__((noinline)) {
        sum = sum - limit;
    };
    auto second = [](int limit) __attribute__((noinline)) {
        sum = sum * limit;
    };
    first(count);
    second(count);
    hidden(count);
#pragma omp parallel
    sum = 2;
}
