#include "arena.h"

#include <stdalign.h>
#include <string.h>
#include <sys/mman.h>

enum {
    FIRST_BLOCK = 16 * 1024,
    LARGE_BLOCK = 1024 * 1024
};

struct arena_block {
    struct arena_block *older;
    size_t size, used;
    alignas(max_align_t) char data[];
};

void *arena_take(struct arena *arena, size_t size) {
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    struct arena_block *block = arena->newest;
    if (!block || size > block->size - block->used) {
        size_t wanted = block ? block->size * 2 : FIRST_BLOCK;
        if (wanted > LARGE_BLOCK)
            wanted = LARGE_BLOCK;
        if (wanted < size + sizeof *block)
            wanted = size + sizeof *block;
        block = mmap(NULL, wanted, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (block == MAP_FAILED)
            return NULL;
        *block = (struct arena_block){arena->newest, wanted, sizeof *block};
        arena->newest = block;
    }
    block->used += size;
    return (char *)block + block->used - size;
}

char *arena_copy(struct arena *arena, const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = arena_take(arena, size);
    return copy ? memcpy(copy, text, size) : NULL;
}

void arena_release(struct arena *arena) {
    for (struct arena_block *block = arena->newest, *older; block; block = older) {
        older = block->older;
        munmap(block, block->size);
    }
}
