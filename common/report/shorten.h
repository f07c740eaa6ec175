/* Shortens C++ names by leaving out what says least. */
#ifndef REPORT_SHORTEN_H
#define REPORT_SHORTEN_H

#include "base/buffer.h"

/* While the name has more than `length` bytes: drops "(anonymous namespace)" and "clone", empties
 * its template arguments, then its parameters, then drops its return type and outer namespaces. It
 * may still be longer. */
void name_shorten(struct buffer *name, size_t length);

#endif
