#include "base/memory.h"

#include "base/message.h"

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
    return with_huge_pages(checked(reallocarray(memory, MAX(count, 1), size)), count * size);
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

void replace_string(char **place, char *text) {
    free(*place);
    *place = text;
}

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t size) {
    *capacity = MAX(wanted, *capacity * 2 + 8);
    return reallocate(items, *capacity, size);
}
