/* Attributes and numbers as experiment.xml spells them. */
#ifndef FORMAT_EXPERIMENT_WRITE_MARKUP_H
#define FORMAT_EXPERIMENT_WRITE_MARKUP_H

#include "base/number.h"

/* Each appends ` name="value"`. The text must be valid (base/text.h). */
void markup_add_text(struct buffer *out, const char *name, const char *text);

static inline void markup_add_name(struct buffer *out, const char *name) {
    buffer_add_u8(out, ' ');
    buffer_add_text(out, name);
    buffer_add_text(out, "=\"");
}

static inline void markup_add_number(struct buffer *out, const char *name, uint64_t number) {
    markup_add_name(out, name);
    buffer_add_decimal(out, number);
    buffer_add_u8(out, '"');
}

void markup_add_address(struct buffer *out, uint64_t address); /* as `v` */

/* The start of an M element, up to its value. */
struct value_tag {
    char text[23];
    uint8_t length;
};

struct value_tag value_tag_of(uint32_t column);

static inline void markup_add_value(struct buffer *out, const struct value_tag *tag,
                                    const struct numeral *numeral) {
    static const char end[4] = "\"/>";
    array_reserve(out, out->count + sizeof *tag + sizeof *numeral + sizeof end);
    uint8_t *at = out->items + out->count;
    size_t tag_length = tag->length;
    size_t length = tag_length + numeral->length;
    memcpy(at, tag, sizeof *tag);
    memcpy(at + tag_length, numeral, sizeof *numeral);
    memcpy(at + length, end, sizeof end);
    out->count += length + sizeof end - 1;
}

#endif
