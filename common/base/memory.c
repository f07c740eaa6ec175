#include "base/memory.h"

#include "base/message.h"

#include <stdarg.h>
#include <stdio.h>

static void *checked(void *memory) {
    if (!memory)
        die_with("out of memory");
    return memory;
}

void *allocate(size_t count, size_t size) {
    return checked(calloc(MAX(count, 1), size));
}

void *reallocate(void *memory, size_t count, size_t size) {
    return checked(reallocarray(memory, MAX(count, 1), size));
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
