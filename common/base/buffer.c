#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void buffer_printf(struct buffer *buffer, const char *format, ...) {
    for (size_t length = 128;;) {
        array_reserve(buffer, buffer->count + length + 1);
        size_t room = buffer->capacity - buffer->count;
        va_list arguments;
        va_start(arguments, format);
        int printed = vsnprintf((char *)buffer->items + buffer->count, room, format, arguments);
        va_end(arguments);
        length = printed < 0 ? 0 : (size_t)printed;
        if (length < room) {
            buffer->count += length;
            return;
        }
    }
}
