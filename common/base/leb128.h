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

#endif
