#include "format/experiment/write/markup.h"

#include <inttypes.h>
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

struct value_tag value_tag_of(uint32_t column) {
    struct value_tag tag = {0};
    tag.length = (uint8_t)snprintf(tag.text, sizeof tag.text, "<M n=\"%" PRIu32 "\" v=\"", column);
    return tag;
}
