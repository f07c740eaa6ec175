/* Numbers to text and back, without printf on the common paths and whatever the locale. */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H

#include "base/buffer.h"

void buffer_add_decimal(struct buffer *buffer, uint64_t number);
void buffer_add_hex(struct buffer *buffer, uint64_t number); /* with 0x */

/* Text that reads back as exactly this number. */
void buffer_add_double(struct buffer *buffer, double number);

/* Each accepts the whole text or nothing. `base` is 10, or 16 with an optional 0x. */
bool parse_unsigned(struct bytes text, unsigned base, uint64_t *number);
bool parse_double(const char *text, double *number); /* finite only */

#endif
