/* The formats of hpc-export. Each function writes one document: of a run, which has been read, or
 * of a stream, which it reads to its end. The caller owns everything in the request, and commits
 * the output. */
#ifndef EXPORT_EXPORT_H
#define EXPORT_EXPORT_H

#include "analysis/answer.h"
#include "analysis/compare/comparison.h"
#include "base/output.h"
#include "stream/reader.h"

/* `metric` is as the user named it, or NULL. */
typedef bool run_exporter(const struct run *run, const char *metric, struct output *output,
                          struct error *error);

run_exporter export_folded;   /* a line for each call stack, for flame graph tools */
run_exporter export_pprof;    /* profile.proto, compressed with gzip */
run_exporter export_perfetto; /* Trace Event JSON; needs the run's traces, and takes no metric */

struct page_request {
    struct answer_request asking; /* all but the question */
    const char *metric;
    bool has_source;
};

/* A web page. It shows ranks if the run keeps values, and needs it to keep traces. */
bool export_html(const struct page_request *request, struct output *output, struct error *error);

/* A page with a differential flame graph. The comparisons are by call path and by function, and
 * list every row. */
bool export_html_comparison(const struct comparison *comparison,
                            const struct comparison *by_function, struct output *output,
                            struct error *error);

/* `dataset` is the reader's. */
typedef bool stream_exporter(struct stream_reader *reader, const struct dataset *dataset,
                             struct output *output, struct error *error);

#endif
