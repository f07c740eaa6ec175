/* Decoding one input, in the format that its name or its contents tell. */
#ifndef READ_INPUT_DECODE_H
#define READ_INPUT_DECODE_H

#include "read/input.h"

/* Reads a file into `contents` and decodes it. The rules lead to the binaries that a recording of
 * perf needs. Errors name the file. */
bool input_decode(const struct input *input, const struct path_rules *rules,
                  struct buffer *contents, struct decoded *decoded, struct error *error);

#endif
