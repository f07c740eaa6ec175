/* A growable run of bytes that output is built in. A zeroed buffer is empty; it owns its data. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include "base/bytes.h"
#include "base/memory.h"

struct buffer {
    uint8_t *items;
    size_t count, capacity;
};

/* Lengthens the buffer and returns the new bytes, which the caller fills. */
static inline uint8_t *buffer_claim(struct buffer *buffer, size_t size) {
    array_reserve(buffer, buffer->count + size);
    buffer->count += size;
    return buffer->items + buffer->count - size;
}

/* Empties the buffer, and makes room for bytes that will all be filled at once. */
static inline void buffer_start_over(struct buffer *buffer, size_t size) {
    buffer->count = 0;
    if (size <= buffer->capacity)
        return;
    free(buffer->items);
    buffer->capacity = size + size / 4;
    buffer->items = allocate_huge(buffer->capacity);
}

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t size) {
    if (size)
        memcpy(buffer_claim(buffer, size), bytes, size);
}

static inline void buffer_add_text(struct buffer *buffer, const char *text) {
    buffer_add(buffer, text, strlen(text));
}

static inline void buffer_add_u8(struct buffer *buffer, uint8_t number) {
    *buffer_claim(buffer, 1) = number;
}

/* Defines buffer_add_be16() and so on. */
#define DEFINE_BUFFER_ADD(order, bits)                                                             \
    static inline void buffer_add_##order##bits(struct buffer *buffer, uint##bits##_t number) {    \
        store_##order##bits(buffer_claim(buffer, sizeof number), number);                          \
    }

DEFINE_BUFFER_ADD(be, 16)
DEFINE_BUFFER_ADD(be, 32)
DEFINE_BUFFER_ADD(be, 64)
DEFINE_BUFFER_ADD(le, 16)
DEFINE_BUFFER_ADD(le, 32)
DEFINE_BUFFER_ADD(le, 64)

static inline struct bytes buffer_bytes(const struct buffer *buffer) {
    return (struct bytes){buffer->items, buffer->count};
}

/* The contents as a C string, valid until the buffer changes. */
static inline char *buffer_text(struct buffer *buffer) {
    array_reserve(buffer, buffer->count + 1);
    buffer->items[buffer->count] = '\0';
    return (char *)buffer->items;
}

/* For what is written once. Values that come by the million go through base/number.h. */
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);

/* A length of 32 bits, and then the bytes. The caller frees the copy. */
static inline void buffer_add_le_string(struct buffer *buffer, const char *text) {
    buffer_add_le32(buffer, (uint32_t)strlen(text));
    buffer_add_text(buffer, text);
}

static inline char *cursor_copy_le_string(struct cursor *cursor) {
    struct bytes text = cursor_le_string(cursor);
    return copy_bytes(text.data, text.size);
}

#endif
