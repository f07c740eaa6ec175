#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_set(struct error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void error_set_errno(struct error *error, const char *subject) {
    char buffer[128];
    error_set(error, "%s: %s", subject, strerror_r(errno, buffer, sizeof buffer));
}

void error_add_place(struct error *error, const char *format, ...) {
    struct error cause = *error;
    char place[sizeof error->message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    error_set(error, "%s: %s", place, cause.message);
}
