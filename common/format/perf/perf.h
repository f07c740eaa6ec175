/* What perf measures: its recordings, the text of `perf script`, the folded stacks of flame graphs,
 * and the files that hpc-record makes of a recording. */
#ifndef FORMAT_PERF_PERF_H
#define FORMAT_PERF_PERF_H

#include "format/input_format.h"
#include "structure/paths.h"

extern const struct input_format perf_script_format, folded_format, hpcrecord_format;

/* The files of hpc-record are rank-N.JOB.hpcrecord, or process.hpcrecord. */
#define HPCRECORD_EXTENSION ".hpcrecord"
#define HPCRECORD_RANK_PREFIX "rank-"

/* A recording can be far larger than memory, so it is read as it comes and is no input_format. */

enum {
    PERF_MAGIC_SIZE = 8
};

bool perf_starts_recording(struct bytes start);

/* A file, or the directory that `perf record --threads` writes. */
bool perf_path_is_recording(const char *path);

struct perf_input {
    const char *path; /* of such a file or directory; NULL to read from the descriptor */
    int descriptor;
    struct bytes start;               /* what has been read from the descriptor already */
    const struct string_list *slices; /* the later files of --switch-output, or NULL */
    const struct path_rules *rules;   /* where binaries are */
    uint64_t clock_offset; /* from its clock to the time since 1970, if it may not say; or 0 */
    bool starts_at_exec;   /* what runs before the first exec is not the program */
    bool may_be_empty;     /* of samples */
};

/* Errors do not name the input. The processes have no ranks. */
bool perf_recording_decode(struct decoded *decoded, const struct perf_input *input,
                           struct error *error);

#endif
