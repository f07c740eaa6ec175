/* The patterns that users give for names. One is a POSIX extended regular expression, which may
 * match any part of a name, or a name as a report shows it: with its parentheses, with ".." for
 * what was left out, and with the mark of an inlined function. A pattern owns its parts. */
#ifndef BASE_PATTERN_H
#define BASE_PATTERN_H

#include "base/error.h"

#include <regex.h>

struct pattern {
    regex_t regex;
    bool is_regex;
    char *name; /* the text taken literally; NULL if the regular expression says it all */
};

/* After a failure there is nothing to free. */
bool pattern_compile(struct pattern *pattern, const char *text, struct error *error);
bool pattern_matches(const struct pattern *pattern, const char *name);
void pattern_free(struct pattern *pattern);

#endif
