/* How library code reports bad input and failed output: it fills in the caller's error and
 * returns false or NULL. Each caller on the way up adds what it knows, such as the file's name. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(format_index)                                                                  \
    __attribute__((format(printf, (format_index), (format_index) + 1)))

struct error {
    char message[2048];
};

void error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* Sets "SUBJECT: " followed by the text of errno. */
void error_set_errno(struct error *error, const char *subject);

/* Puts the text and ": " before the message. */
void error_add_place(struct error *error, const char *format, ...) PRINTF_LIKE(2);

static inline bool failure(void) {
    return false;
}

/* The same three as expressions that are false, for "return fail(error, ...)". */
#define fail(...) (error_set(__VA_ARGS__), failure())
#define fail_errno(...) (error_set_errno(__VA_ARGS__), failure())
#define fail_in(...) (error_add_place(__VA_ARGS__), failure())

#endif
