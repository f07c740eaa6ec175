/* What a codec makes of one input file: profiles over a tree and metrics of their own. One struct
 * serves many files in turn and keeps its scopes, so a codec rarely adds a new one. */
#ifndef FORMAT_DECODED_H
#define FORMAT_DECODED_H

#include "base/string_list.h"
#include "cct/cct.h"
#include "cct/profile.h"
#include "metric/metric.h"

struct decoded {
    struct scopes scopes;
    struct cct tree;        /* equal contexts may occur twice; hpc-merge joins them */
    struct metrics metrics; /* every profile of the file measures all of them */
    size_t metrics_clearings;
    ARRAY(struct profile) profiles; /* the first profile_count are in use */
    size_t profile_count;

    /* About this input. Its reader sets the name for each of its files. */
    const char *file_name;
    bool is_period;              /* of a tracer's recording: see read/runs.h */
    struct string_list warnings; /* each once */
    size_t non_finite_values;    /* left out, which affects no other value */
    size_t skipped_lines;        /* left out, which the user must allow */
    struct error first_skipped;  /* the cause, with the file and the line */

    /* What the last codec keeps between files, and how to free it. */
    void *memory;
    void (*free_memory)(void *memory);
};

void decoded_init(struct decoded *decoded);
void decoded_free(struct decoded *decoded);

/* Before each file. The metrics stay until the codec clears them. A codec that starts a file again
 * clears only what it found, and keeps the warnings. */
void decoded_clear_profiles(struct decoded *decoded);
void decoded_clear(struct decoded *decoded);
void decoded_clear_metrics(struct decoded *decoded);

/* Finds or adds a measured metric that has only a name. */
bool decoded_add_metric(struct decoded *decoded, const char *name, enum visibility visibility,
                        uint32_t *id, struct error *error);

/* Each text is shown once in a run, with the first file that gave cause for it. */
void decoded_warn(struct decoded *decoded, const char *format, ...) PRINTF_LIKE(2);

/* Counts a line that cannot be understood, where the rest of the file can do without it. */
void decoded_skip_line(struct decoded *decoded, size_t number, const char *format, ...)
    PRINTF_LIKE(3);

/* Valid until the next call. Its path is filled in afterwards, unless the codec sets it. */
struct profile *decoded_add_profile(struct decoded *decoded);

/* Every codec calls this first; one that keeps nothing gives no function. Its memory is zeroed if
 * the last file was another codec's. */
void *decoded_memory(struct decoded *decoded, size_t size, void (*free_memory)(void *));

/* Frees what the last codec keeps. */
void decoded_free_memory(struct decoded *decoded);

#endif
