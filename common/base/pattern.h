/* The regular expressions that users give: POSIX extended ones, which may match any part of a name.
 * Free a compiled one with regfree(). */
#ifndef BASE_PATTERN_H
#define BASE_PATTERN_H

#include "base/error.h"

#include <regex.h>
#include <stddef.h>

static inline bool pattern_compile(regex_t *regex, const char *text, struct error *error) {
    int status = regcomp(regex, text, REG_EXTENDED | REG_NOSUB);
    char cause[128];
    if (status == 0)
        return true;
    regerror(status, regex, cause, sizeof cause);
    return fail(error, "'%s' is not a regular expression: %s", text, cause);
}

static inline bool pattern_matches(const regex_t *regex, const char *name) {
    return regexec(regex, name, 0, NULL, 0) == 0;
}

#endif
