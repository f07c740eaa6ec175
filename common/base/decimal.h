/* The digits of a number. It needs no memory, no locale and no library, so libhpcprobe shares it.
 */
#ifndef BASE_DECIMAL_H
#define BASE_DECIMAL_H

#include <stdint.h>

/* The longest text: "0." and 26 places. */
enum {
    DECIMAL_SIZE = 28
};

/* Spells digits / 10^places without trailing zeros, in the bytes before `end`. Returns the start.
 */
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
