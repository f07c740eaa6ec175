/* The fields of DWARF's headers, in the byte order of the file. */
#ifndef STRUCTURE_DWARF_FIELDS_H
#define STRUCTURE_DWARF_FIELDS_H

#include "base/bytes.h"

/* A number of `size` bytes, of which the low 8 are kept. */
static inline uint64_t take_field(struct cursor *cursor, size_t size, bool is_big_endian) {
    struct bytes bytes = cursor_take(cursor, size, 1);
    uint64_t number = 0;
    for (size_t i = 0; i < bytes.size; i++)
        number = number << 8 | bytes.data[is_big_endian ? i : bytes.size - 1 - i];
    return number;
}

/* A length and that many bytes. The form of the length tells the size of offsets within. */
static inline struct cursor take_contribution(struct cursor *cursor, bool is_big_endian,
                                              uint8_t *offset_size) {
    uint64_t length = take_field(cursor, 4, is_big_endian);
    *offset_size = length == UINT32_MAX ? 8 : 4;
    if (length == UINT32_MAX)
        length = take_field(cursor, 8, is_big_endian);
    return cursor_over(cursor_take(cursor, length, 1));
}

#endif
