/* Reads an archive's definitions and events. The folder `library` does that with libotf2; where
 * that is not installed, without_library.c is built in its place. */
#ifndef FORMAT_OTF2_OTF2_ARCHIVE_H
#define FORMAT_OTF2_OTF2_ARCHIVE_H

#include "format/otf2/event_trace.h"

#define OTF2_EXTENSION ".otf2"

/* `anchor` is a path with that extension. The trace must have its tree and its metrics. Errors name
 * the file. */
bool otf2_archive_read(struct event_trace *trace, const char *anchor, struct error *error);

#endif
