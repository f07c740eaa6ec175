/* trace.db. Its writer puts the trace lines back to back as they come, then their headers in order
 * of rank and thread, which is how a viewer stacks them. The struct owns its parts and must not
 * move; a zeroed one may be freed. */
#ifndef FORMAT_METADB_TRACEDB_H
#define FORMAT_METADB_TRACEDB_H

#include "base/chunk_writer.h"
#include "base/id_map.h"
#include "format/trace_cursor.h"

struct tracedb_line {
    uint32_t run, rank, thread; /* runs and groups are numbered as they come */
    uint32_t profile;
    uint64_t start, end;
};

struct tracedb {
    char *path;
    struct output output; /* opened by the first record */
    struct chunk_writer writer;
    ARRAY(struct tracedb_line) lines;
    struct id_map runs;
    uint64_t end; /* where the next line will start */
    uint64_t first_time, last_time;
};

/* Reads one line. */
trace_codec tracedb_read;

/* Keeps only the first of each run of idle records, whose context is the root. */
void tracedb_join_idle(struct trace_part *trace);

/* Turns the records into a trace line. That uses them up, and the bytes live as long as they would
 * have. */
struct bytes tracedb_encode(struct trace_part *trace);

void tracedb_init(struct tracedb *tracedb, const char *directory, struct workers *workers);

/* Writes the lines of the next profiles, which are then to be placed. */
bool tracedb_write(struct tracedb *tracedb, struct bytes lines, struct error *error);

/* Enters the next profile's line, whose bounds the profile must have. Where others write the lines,
 * the caller opens `output`. */
void tracedb_place(struct tracedb *tracedb, const struct profile *profile, uint64_t size);

/* The first completes the file, and the second gives it its name. Without a record there is none.
 */
bool tracedb_finish(struct tracedb *tracedb, struct error *error);
bool tracedb_commit(struct tracedb *tracedb, struct error *error);
void tracedb_free(struct tracedb *tracedb);

#endif
