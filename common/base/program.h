/* Runs another program, found on the PATH and without a shell, and keeps what it prints. */
#ifndef BASE_PROGRAM_H
#define BASE_PROGRAM_H

#include "base/buffer.h"

/* `words` ends with NULL. Replaces `output` and `remarks` by the program's standard output and
 * error. If it fails, the error has its `name` and first remark; if it is not there, the `remedy`.
 */
bool program_run(const char *name, const char *const *words, const char *remedy,
                 struct buffer *output, struct buffer *remarks, struct error *error);

#endif
