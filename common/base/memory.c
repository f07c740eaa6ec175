#include "base/memory.h"

#include "base/message.h"
#include "base/old_glibc.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static void *checked(void *memory) {
    if (!memory)
        die_with("out of memory");
    return memory;
}

/* glibc would otherwise move ever larger blocks into its heap, where a growing array is copied and
 * what is freed stays resident. */
__attribute__((constructor)) static void keep_large_blocks_apart(void) {
    recycle_large_blocks(false);
    mallopt(M_TOP_PAD, 4 << 20); /* or a thread's heap grows by a system call for each page */
}

void recycle_large_blocks(bool is_wanted) {
    int least_mapped_size = is_wanted ? 32 << 20 : 1 << 20;
    mallopt(M_MMAP_THRESHOLD, least_mapped_size);
    mallopt(M_TRIM_THRESHOLD, 2 * least_mapped_size);
}

/* The arrays of a large tree cost more in page faults and TLB misses than in work. */
static void *with_huge_pages(void *memory, size_t size) {
    enum {
        LEAST_SIZE = 4 << 20
    };
    if (size >= LEAST_SIZE) {
        size_t offset = (uintptr_t)memory % (size_t)getpagesize();
        madvise((char *)memory - offset, offset + malloc_usable_size(memory),
                MADV_HUGEPAGE); /* only a hint */
    }
    return memory;
}

void *allocate(size_t count, size_t size) {
    return with_huge_pages(checked(calloc(MAX(count, 1), size)), count * size);
}

void *reallocate(void *memory, size_t count, size_t size) {
    size_t total;
    bool is_too_large = __builtin_mul_overflow(MAX(count, 1), size, &total);
    return with_huge_pages(checked(is_too_large ? NULL : realloc(memory, total)), total);
}

void *allocate_huge(size_t size) {
    enum {
        HUGE_PAGE_SIZE = 2 << 20
    };
    if (size < HUGE_PAGE_SIZE)
        return reallocate(NULL, size, 1);
    void *memory = checked(memalign(HUGE_PAGE_SIZE, size));
    madvise(memory, malloc_usable_size(memory), MADV_HUGEPAGE); /* only a hint */
    return memory;
}

char *copy_string(const char *text) {
    return copy_bytes(text, strlen(text));
}

char *copy_bytes(const void *bytes, size_t length) {
    char *copy = reallocate(NULL, length + 1, 1);
    if (length)
        memcpy(copy, bytes, length);
    copy[length] = '\0';
    return copy;
}

char *format_string(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}

void discard_pages(const void *bytes, size_t size) {
    size_t page = (size_t)getpagesize();
    uintptr_t start = ((uintptr_t)bytes + page - 1) / page * page;
    uintptr_t end = ((uintptr_t)bytes + size) / page * page;
    if (start < end)
        madvise((void *)start, end - start, MADV_DONTNEED); // NOLINT(performance-no-int-to-ptr)
}

void replace_string(char **place, char *text) {
    free(*place);
    *place = text;
}

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t size) {
    *capacity = MAX(wanted, *capacity * 2 + 8);
    return reallocate(items, *capacity, size);
}
