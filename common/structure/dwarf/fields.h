/* The fields of DWARF's headers, in the byte order of the file. */
#ifndef STRUCTURE_DWARF_FIELDS_H
#define STRUCTURE_DWARF_FIELDS_H

#include "base/bytes.h"

/* A length and that many bytes. The form of the length tells the size of offsets within. */
static inline struct cursor take_contribution(struct cursor *cursor, bool is_big_endian,
                                              uint8_t *offset_size) {
    uint64_t length = cursor_integer(cursor, 4, is_big_endian);
    *offset_size = length == UINT32_MAX ? 8 : 4;
    if (length == UINT32_MAX)
        length = cursor_integer(cursor, 8, is_big_endian);
    return cursor_over(cursor_take(cursor, length, 1));
}

#endif
