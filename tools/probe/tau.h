/* The text of TAU's files. Only the writer calls this. */
#ifndef PROBE_TAU_H
#define PROBE_TAU_H

#include "file.h"
#include "snapshot.h"

/* What a profile says about its origin. */
struct stamp {
    uint64_t written;       /* microseconds since 1970 */
    bool is_context_chosen; /* by the program */
};

void tau_write_metadata(struct file *file, struct stamp stamp);
void tau_write_profile(struct file *file, struct snapshot *snapshot, struct stamp stamp);

/* Adds the events and aggregates to a profile. */
void tau_write_aggregates(struct file *file);

void tau_write_event_table(struct file *file);

/* False if there is no such file, or this library did not write it. */
bool tau_read_stamp(const char *path, struct stamp *stamp);

#endif
