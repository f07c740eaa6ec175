/* Numbers at unaligned addresses in either byte order, and a bounded cursor over untrusted
 * bytes. Nothing here owns memory. */
#ifndef BASE_BYTES_H
#define BASE_BYTES_H

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct bytes {
    const uint8_t *data;
    size_t size;
};

static inline struct bytes bytes_of_string(const char *text) {
    return (struct bytes){(const uint8_t *)text, strlen(text)};
}

static inline bool bytes_start_with(struct bytes bytes, const char *prefix) {
    size_t length = strlen(prefix);
    return bytes.size >= length && (length == 0 || memcmp(bytes.data, prefix, length) == 0);
}

static inline bool bytes_are(struct bytes bytes, const char *text) {
    return bytes.size == strlen(text) && bytes_start_with(bytes, text);
}

/* Reading past the end yields zeros and sets `overrun`, so a codec checks once after a group. */
struct cursor {
    const uint8_t *at, *end;
    bool overrun;
};

static inline struct cursor cursor_over(struct bytes bytes) {
    return (struct cursor){bytes.data, bytes.size ? bytes.data + bytes.size : bytes.data, false};
}

static inline size_t cursor_left(const struct cursor *cursor) {
    return (size_t)(cursor->end - cursor->at);
}

/* The next `count` records of `size` bytes; empty if they are not all there. */
static inline struct bytes cursor_take(struct cursor *cursor, uint64_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || total > cursor_left(cursor)) {
        cursor->at = cursor->end;
        cursor->overrun = true;
        total = 0;
    }
    struct bytes taken = {cursor->at, total};
    if (total)
        cursor->at += total;
    return taken;
}

static inline uint8_t cursor_u8(struct cursor *cursor) {
    struct bytes taken = cursor_take(cursor, 1, 1);
    return taken.size ? taken.data[0] : 0;
}

/* Defines load_be16(), store_be16(), cursor_be16() and so on. */
#define DEFINE_BYTE_ORDER(order, bits)                                                             \
    static inline uint##bits##_t load_##order##bits(const void *from) {                            \
        uint##bits##_t raw;                                                                        \
        memcpy(&raw, from, sizeof raw);                                                            \
        return order##bits##toh(raw);                                                              \
    }                                                                                              \
    static inline void store_##order##bits(void *to, uint##bits##_t number) {                      \
        uint##bits##_t raw = hto##order##bits(number);                                             \
        memcpy(to, &raw, sizeof raw);                                                              \
    }                                                                                              \
    static inline uint##bits##_t cursor_##order##bits(struct cursor *cursor) {                     \
        struct bytes taken = cursor_take(cursor, 1, (bits) / 8);                                   \
        return taken.size ? load_##order##bits(taken.data) : 0;                                    \
    }

DEFINE_BYTE_ORDER(be, 16)
DEFINE_BYTE_ORDER(be, 32)
DEFINE_BYTE_ORDER(be, 64)
DEFINE_BYTE_ORDER(le, 16)
DEFINE_BYTE_ORDER(le, 32)
DEFINE_BYTE_ORDER(le, 64)

/* A number of `size` bytes, of which the low 8 are kept. */
static inline uint64_t cursor_integer(struct cursor *cursor, size_t size, bool is_big_endian) {
    struct bytes bytes = cursor_take(cursor, size, 1);
    uint64_t number = 0;
    for (size_t i = 0; i < bytes.size; i++)
        number = number << 8 | bytes.data[is_big_endian ? i : bytes.size - 1 - i];
    return number;
}

/* A 32-bit length and that many bytes. */
static inline struct bytes cursor_be_string(struct cursor *cursor) {
    return cursor_take(cursor, cursor_be32(cursor), 1);
}

static inline struct bytes cursor_le_string(struct cursor *cursor) {
    return cursor_take(cursor, cursor_le32(cursor), 1);
}

static inline double double_of_bits(uint64_t bits) {
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static inline uint64_t bits_of_double(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

#endif
