/* The names that hpcstruct and these tools make up for code without a symbol or a source file.
 * Structure files and databases mark them in no other way, so they are known by their text. */
#ifndef CCT_MADE_UP_NAMES_H
#define CCT_MADE_UP_NAMES_H

#include "base/text.h"

#define UNKNOWN_PROCEDURE "<unknown procedure>"
#define UNKNOWN_FILE "<unknown file>"

/* An address or a module may follow, as in "<unknown procedure> 0x1a2b [libm.so.6]". */
static inline bool procedure_name_is_made_up(const char *name) {
    return text_starts_with(name, UNKNOWN_PROCEDURE);
}

/* Such as "[libc.so.6]", "<unknown file> [app]" and "<built-in>". */
static inline bool file_name_is_made_up(const char *name) {
    if (name[0] == '[')
        return text_ends_with(name, "]");
    return name[0] == '<' && (text_starts_with(name, "<unknown ") || text_ends_with(name, ">"));
}

#endif
