/* One-line messages on standard error, each led by the tool's name, and the exit statuses.
 * Library code may warn and note; only a tool dies. */
#ifndef BASE_MESSAGE_H
#define BASE_MESSAGE_H

#include "base/error.h"
#include "base/string_list.h"

#include <stddef.h>

enum {
    EXIT_BAD_INPUT = 1,
    EXIT_BAD_USAGE = 2,
};

enum verbosity {
    VERBOSITY_QUIET,
    VERBOSITY_NORMAL,
    VERBOSITY_VERBOSE,
};

/* `failure_status` is the exit status of die(). */
void message_setup(const char *tool, enum verbosity verbosity, int failure_status);

enum verbosity message_verbosity(void);
int message_failure_status(void);

/* Prints the error, and gives the status that die() would exit with. */
int message_failure(const struct error *error);

void message_error(const char *format, ...) PRINTF_LIKE(1);
void message_warning(const char *format, ...) PRINTF_LIKE(1); /* silenced by -q */
void message_note(const char *format, ...) PRINTF_LIKE(1);    /* shown by -v */

/* Shows "DONE of TOTAL WHAT" on a terminal once the work has taken a second; erased at the end. */
void message_progress(size_t done, size_t total, const char *what);

_Noreturn void die(const struct error *error);
_Noreturn void die_with(const char *format, ...) PRINTF_LIKE(1);
_Noreturn void die_usage(const char *format, ...) PRINTF_LIKE(1);

/* A copy of the warnings of this process and of the tools that it starts, for a tool that covers
 * standard error with a screen of its own. */

/* Both change the environment, so no other thread may be running. If the system has no file to
 * spare, the log stays empty. The caller frees the list. */
void warning_log_start(void);
struct string_list warning_log_finish(void);

/* Takes one printable line, without its end. Does nothing unless a log is being kept. */
void warning_log_add(const char *text);

#endif
