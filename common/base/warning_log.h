/* A copy of the warnings of this process and of the tools that it starts, for a tool that covers
 * standard error with a screen of its own. */
#ifndef BASE_WARNING_LOG_H
#define BASE_WARNING_LOG_H

#include "base/string_list.h"

/* Both change the environment, so no other thread may be running. If the system has no file to
 * spare, the log stays empty. The caller frees the list. */
void warning_log_start(void);
struct string_list warning_log_finish(void);

/* Takes one printable line, without its end. Does nothing unless a log is being kept. */
void warning_log_add(const char *text);

#endif
