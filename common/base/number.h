/* Numbers to text and back, without printf on the common paths and whatever the locale. */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H

#include "base/buffer.h"

#include <stdint.h>

void buffer_add_decimal(struct buffer *buffer, uint64_t number);
void buffer_add_hex(struct buffer *buffer, uint64_t number); /* with 0x */

/* Text that reads back as exactly this number. */
void buffer_add_double(struct buffer *buffer, double number);

/* digits / 10^places, without trailing zeros. At most 26 places. */
void buffer_add_scaled(struct buffer *buffer, uint64_t digits, int places);

/* A value, spelled once for all the columns that show it. Its fixed size makes it cheap to copy. */
struct numeral {
    char text[31];
    uint8_t length;
};

/* Whole numbers below 10^18 are exact. Others get 14 significant digits, which hides the noise of
 * summation and spares the search for the shortest exact spelling. */
void numeral_set(struct numeral *numeral, double number);

/* Refuses NaN, and magnitudes whose squares could not be summed. */
static inline bool cost_is_valid(double cost) {
    return cost >= -1e100 && cost <= 1e100;
}

/* Each accepts the whole text or nothing. `base` is 10, or 16 with an optional 0x. */
bool parse_unsigned(struct bytes text, unsigned base, uint64_t *number);
bool parse_u32(struct bytes text, uint32_t *number); /* decimal */
bool parse_double(const char *text, double *number); /* finite only */

/* How many to show of a figure: three, or more for one below 1. */
unsigned decimals_for(double number);

/* The least of 1, 2 and 5 times a power of ten that is no less than `least`. */
double axis_step(double least);

/* The longest text: "0." and 26 places. */
enum {
    DECIMAL_SIZE = 28
};

/* Spells digits / 10^places without trailing zeros, in the bytes before `end`. Returns the start.
 * It needs no memory, no locale and no library, so libhpcprobe shares it. */
static inline char *decimal_spell(char *end, uint64_t digits, int places) {
    for (; places >= 4 && digits % 10000 == 0; places -= 4)
        digits /= 10000;
    for (; places > 0 && digits % 10 == 0; places--)
        digits /= 10;
    char *at = end;
    for (int place = 0; place < places; place++, digits /= 10)
        *--at = (char)('0' + digits % 10);
    if (places)
        *--at = '.';
    do {
        *--at = (char)('0' + digits % 10);
        digits /= 10;
    } while (digits);
    return at;
}

#endif
