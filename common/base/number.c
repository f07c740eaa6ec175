#include "base/number.h"

#include <math.h>

static inline void add_digits(struct buffer *buffer, uint64_t number, unsigned base,
                              size_t least_digits) {
    char digits[24];
    char *end = digits + sizeof digits;
    char *at = end;
    do {
        *--at = "0123456789abcdef"[number % base];
        number /= base;
    } while (number || (size_t)(end - at) < least_digits);
    buffer_add(buffer, at, (size_t)(end - at));
}

void buffer_add_decimal(struct buffer *buffer, uint64_t number) {
    add_digits(buffer, number, 10, 1);
}

void buffer_add_hex(struct buffer *buffer, uint64_t number) {
    buffer_add_text(buffer, "0x");
    add_digits(buffer, number, 16, 1);
}

/* Most costs are short decimals. If digits / 10^places, both exact, rounds to the number, then so
 * does that text when it is read. */
static bool add_short_decimal(struct buffer *buffer, double number) {
    uint64_t scale = 1;
    for (size_t places = 0; places <= 18; places += 3, scale *= 1000) {
        double scaled = fabs(number) * (double)scale;
        if (!(scaled < 1e15))
            return false;
        uint64_t digits = (uint64_t)(scaled + 0.5);
        if ((double)digits / (double)scale != fabs(number))
            continue;
        if (number < 0)
            buffer_add_u8(buffer, '-');
        buffer_add_decimal(buffer, digits / scale);
        uint64_t fraction = digits % scale;
        if (fraction) {
            for (; fraction % 10 == 0; fraction /= 10)
                places--;
            buffer_add_u8(buffer, '.');
            add_digits(buffer, fraction, 10, places);
        }
        return true;
    }
    return false;
}

void buffer_add_double(struct buffer *buffer, double number) {
    if (!add_short_decimal(buffer, number))
        buffer_printf(buffer, "%.17g", number);
}

bool parse_unsigned(struct bytes text, unsigned base, uint64_t *number) {
    size_t at =
        base == 16 && (bytes_start_with(text, "0x") || bytes_start_with(text, "0X")) ? 2 : 0;
    if (at == text.size)
        return false;
    uint64_t total = 0;
    for (; at < text.size; at++) {
        unsigned digit = text.data[at] - (unsigned)'0';
        if (digit > 9) {
            unsigned letter = (text.data[at] | 0x20U) - (unsigned)'a';
            digit = letter < 6 ? letter + 10 : base;
        }
        if (digit >= base || __builtin_mul_overflow(total, base, &total) ||
            __builtin_add_overflow(total, digit, &total))
            return false;
    }
    *number = total;
    return true;
}

bool parse_double(const char *text, double *number) {
    char *end;
    *number = strtod(text, &end);
    return end != text && *end == '\0' && isfinite(*number);
}
