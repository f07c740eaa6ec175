#include "base/number.h"

#include <math.h>
#include <stdio.h>

/* Spells digits / 10^places. */
static inline void spell(struct numeral *numeral, bool is_negative, uint64_t digits, int places) {
    char text[2 * sizeof numeral->text] = {0};
    char *end = text + sizeof numeral->text;
    char *at = decimal_spell(end, digits, places);
    if (is_negative)
        *--at = '-';
    memcpy(numeral->text, at, sizeof numeral->text);
    numeral->length = (uint8_t)(end - at);
}

void numeral_set(struct numeral *numeral, double number) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,
                                    1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17,
                                    1e18, 1e19, 1e20, 1e21, 1e22, 1e23, 1e24, 1e25, 1e26};
    double size = fabs(number);
    if (!(size >= 1e-13 && size < 1e18)) {
        numeral->length = (uint8_t)snprintf(numeral->text, sizeof numeral->text, "%.14g", number);
        return;
    }
    int places = 0;
    if (size != (double)(int64_t)size) {
        while (places + 1 < (int)LENGTH(powers) && size * powers[places] < 1e13)
            places++;
        size = size * powers[places] + 0.5;
    }
    spell(numeral, number < 0, (uint64_t)(int64_t)size, places);
}

void buffer_add_scaled(struct buffer *buffer, uint64_t digits, int places) {
    char text[sizeof(struct numeral)];
    char *end = text + sizeof text;
    char *start = decimal_spell(end, digits, places);
    uint8_t *to = buffer_claim(buffer, (size_t)(end - start));
    while (start < end) /* a wider load would wait for the bytes that were just stored */
        *to++ = (uint8_t)*start++;
}

void buffer_add_decimal(struct buffer *buffer, uint64_t number) {
    buffer_add_scaled(buffer, number, 0);
}

void buffer_add_hex(struct buffer *buffer, uint64_t number) {
    char digits[2 * sizeof number];
    char *end = digits + sizeof digits;
    char *at = end;
    do {
        *--at = "0123456789abcdef"[number % 16];
        number /= 16;
    } while (number);
    buffer_add_text(buffer, "0x");
    buffer_add(buffer, at, (size_t)(end - at));
}

/* Most costs are short decimals. If digits / 10^places, both exact, rounds to the number, then so
 * does that text when it is read. */
static bool add_short_decimal(struct buffer *buffer, double number) {
    uint64_t scale = 1;
    for (int places = 0; places <= 18; places += 3, scale *= 1000) {
        double scaled = fabs(number) * (double)scale;
        if (!(scaled < 1e15))
            return false;
        uint64_t digits = (uint64_t)(scaled + 0.5);
        if ((double)digits / (double)scale != fabs(number))
            continue;
        if (number < 0)
            buffer_add_u8(buffer, '-');
        buffer_add_scaled(buffer, digits, places);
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
        unsigned letter = (text.data[at] | 0x20U) - (unsigned)'a';
        const unsigned choices[] = {digit > 9 ? base : digit, letter + 10};
        digit = choices[letter < 6]; /* in an address, a branch could not be predicted */
        if (digit >= base || __builtin_mul_overflow(total, base, &total) ||
            __builtin_add_overflow(total, digit, &total))
            return false;
    }
    *number = total;
    return true;
}

bool parse_u32(struct bytes text, uint32_t *number) {
    uint64_t wide;
    if (!parse_unsigned(text, 10, &wide) || wide > UINT32_MAX)
        return false;
    *number = (uint32_t)wide;
    return true;
}

bool parse_double(const char *text, double *number) {
    char *end;
    *number = strtod(text, &end);
    return end != text && *end == '\0' && isfinite(*number);
}

unsigned decimals_for(double number) {
    double size = fabs(number);
    if (size > 0 && size < 1e-3)
        return 9;
    return size > 0 && size < 1 ? 6 : 3;
}

double axis_step(double least) {
    double decade = pow(10, floor(log10(least)));
    double leading = least / decade;
    return decade * (leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10);
}
