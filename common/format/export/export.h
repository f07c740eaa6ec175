/* The formats of hpc-export. Each function reads an overlaid stream to its end and writes one
 * document. The caller owns everything in the request, and commits the output. */
#ifndef FORMAT_EXPORT_EXPORT_H
#define FORMAT_EXPORT_EXPORT_H

#include "base/output.h"
#include "stream/reader.h"

struct export_request {
    struct stream_reader *reader;
    const struct dataset *dataset; /* the reader's */
    const char *metric;            /* as the user named it, or NULL */
    struct output *output;
};

typedef bool exporter(const struct export_request *request, struct error *error);

exporter export_folded;   /* a line for each call stack, for flame graph tools */
exporter export_pprof;    /* profile.proto, compressed with gzip */
exporter export_perfetto; /* the traces as Trace Event JSON */
exporter export_html;     /* a page with a flame graph */

#endif
