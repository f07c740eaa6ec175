/* Writes streams, in any encoding. The writer watches a dataset, and sends whatever has been added
 * to it before each profile, so everything is defined before use. Errors name the output. */
#ifndef STREAM_WRITER_H
#define STREAM_WRITER_H

#include "base/options.h"
#include "stream/dataset.h"

struct stream_output {
    const char *path;
    bool is_json, is_compressed;
};

#define STREAM_OUTPUT_FLAGS(output)                                                                 \
    {'o', "output", "FILE", FLAG_TEXT, &(output)->path, "write to FILE, not to standard output"},   \
        {0, "json", NULL, FLAG_SWITCH, &(output)->is_json, "write NDJSON (default on a terminal)"}, \
    {                                                                                               \
        'z', "zstd", NULL, FLAG_SWITCH, &(output)->is_compressed,                                   \
            "compress with zstd (default for FILE.zst)"                                             \
    }

struct stream_writer;

/* Starts a stream of the given stages. `tree` is the dataset's, or another over the same scopes.
 * Without STAGE_MERGE the caller may clear it between profiles, which restarts the numbering. */
struct stream_writer *stream_writer_open(const struct stream_output *output,
                                         const struct dataset *dataset, const struct cct *tree,
                                         unsigned stages, struct error *error);

/* Before the first profile of a stream without summaries: these in place of the dataset's. */
void stream_writer_use_metrics(struct stream_writer *writer, const struct metrics *metrics);

bool stream_writer_profile(struct stream_writer *writer, const struct profile *profile,
                           struct error *error);

/* The same as a profile_visitor, to pass profiles on unchanged. */
bool stream_writer_visitor(struct profile *profile, void *writer, struct error *error);

/* Ends the stream: the last definitions, with STAGE_SUMMARIZE the summaries, and the end record. */
bool stream_writer_end(struct stream_writer *writer, struct error *error);

/* After the end, starts another stream in the same output. The dataset may have been made anew. */
void stream_writer_restart(struct stream_writer *writer, unsigned stages);

/* Ends the stream if it is still open, and completes the output. Each of these frees the writer. */
bool stream_writer_close(struct stream_writer *writer, struct error *error);
void stream_writer_abandon(struct stream_writer *writer);

#endif
