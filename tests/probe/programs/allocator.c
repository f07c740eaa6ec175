/* A program whose own malloc is instrumented, and which has names that the library has too. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

int settings, local, table_find, cplus_demangle_v3;

static _Alignas(16) char heap[64 << 20];
static _Atomic size_t used;

void *malloc(size_t size) {
    size_t step = (size + 15) / 16 * 16;
    size_t end = atomic_fetch_add(&used, step) + step;
    return end <= sizeof heap ? heap + end - step : NULL;
}

void free(void *block) {
    (void)block;
}

void *calloc(size_t count, size_t size) {
    size_t step = (count * size + 15) / 16 * 16;
    return heap + atomic_fetch_add(&used, step);
}

void *realloc(void *block, size_t size) {
    void *larger = malloc(size);
    return block && larger ? memmove(larger, block, size) : larger;
}

int main(void) {
    void *volatile block = malloc(10);
    free(block);
    return 0;
}
