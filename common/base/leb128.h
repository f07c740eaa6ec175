/* The numbers of variable length in DWARF and in unwind tables. Bits beyond 64 are dropped. */
#ifndef BASE_LEB128_H
#define BASE_LEB128_H

#include "base/bytes.h"

/* *bits is how many the encoding holds. */
static inline uint64_t cursor_leb128(struct cursor *cursor, unsigned *bits) {
    uint64_t number = 0;
    uint8_t byte;
    *bits = 0;
    do {
        byte = cursor_u8(cursor);
        if (*bits < 64) {
            number |= (uint64_t)(byte & 0x7f) << *bits;
            *bits += 7;
        }
    } while (byte & 0x80);
    return number;
}

static inline uint64_t cursor_uleb128(struct cursor *cursor) {
    unsigned bits;
    return cursor_leb128(cursor, &bits);
}

static inline int64_t cursor_sleb128(struct cursor *cursor) {
    unsigned bits;
    uint64_t number = cursor_leb128(cursor, &bits);
    if (bits < 64 && number >> (bits - 1))
        number |= UINT64_MAX << bits;
    return (int64_t)number;
}

enum {
    LEB128_MOST_SIZE = 10
};

/* Returns the end of the bytes. */
static inline uint8_t *store_uleb128(uint8_t *at, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        *at++ = (uint8_t)(number | 0x80);
    *at++ = (uint8_t)number;
    return at;
}

#endif
