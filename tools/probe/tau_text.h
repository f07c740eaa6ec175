/* The text of TAU's files. Only the writer calls this. */
#ifndef PROBE_TAU_TEXT_H
#define PROBE_TAU_TEXT_H

#include "whole_file.h"
#include "snapshot.h"

/* What a profile says about its origin. */
struct run_stamp {
    uint64_t written;       /* microseconds since 1970 */
    bool is_context_chosen; /* by the program */
};

void tau_write_metadata(struct whole_file *file, struct run_stamp stamp);
void tau_write_profile(struct whole_file *file, struct snapshot *snapshot, struct run_stamp stamp);

/* Adds the events and aggregates to a profile. */
void tau_write_aggregates(struct whole_file *file);

void tau_write_event_table(struct whole_file *file);

/* False if there is no such file, or this library did not write it. */
bool tau_read_stamp(const char *path, struct run_stamp *stamp);

#endif
