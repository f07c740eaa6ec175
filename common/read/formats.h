/* The formats that hpc-read takes. */
#ifndef READ_FORMATS_H
#define READ_FORMATS_H

#include "format/input_format.h"

/* Ends with NULL. */
extern const struct input_format *const input_formats[];

/* The format of a database's main file, or else of a profile, that starts so; or NULL. */
const struct input_format *format_by_contents(struct bytes contents, bool is_database);

#endif
