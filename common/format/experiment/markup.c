#include "format/experiment/markup.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

void markup_add_text(struct buffer *out, const char *name, const char *text) {
    /* A parser would turn the last three into spaces. */
    static const char special[] = "<>&\"\t\n\r";
    static const char *const escapes[] = {"&lt;", "&gt;",  "&amp;", "&quot;",
                                          "&#9;", "&#10;", "&#13;"};
    markup_add_name(out, name);
    while (*text) {
        size_t plain = strcspn(text, special);
        buffer_add(out, text, plain);
        text += plain;
        if (*text)
            buffer_add_text(out, escapes[strchr(special, *text++) - special]);
    }
    buffer_add_u8(out, '"');
}

void markup_add_address(struct buffer *out, uint64_t address) {
    markup_add_name(out, "v");
    if (address)
        buffer_add_hex(out, address);
    else
        buffer_add_u8(out, '0');
    buffer_add_u8(out, '"');
}

/* Spells digits / 10^places. */
static void spell(struct numeral *numeral, bool is_negative, uint64_t digits, int places) {
    for (; places >= 4 && digits % 10000 == 0; places -= 4)
        digits /= 10000;
    for (; places > 0 && digits % 10 == 0; places--)
        digits /= 10;
    char text[2 * sizeof numeral->text] = {0};
    char *end = text + sizeof numeral->text;
    char *at = end;
    for (int place = 0; place < places; place++, digits /= 10)
        *--at = (char)('0' + digits % 10);
    if (places)
        *--at = '.';
    do {
        *--at = (char)('0' + digits % 10);
        digits /= 10;
    } while (digits);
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

struct value_tag value_tag_of(uint32_t column) {
    struct value_tag tag = {0};
    tag.length = (uint8_t)snprintf(tag.text, sizeof tag.text, "<M n=\"%" PRIu32 "\" v=\"", column);
    return tag;
}
