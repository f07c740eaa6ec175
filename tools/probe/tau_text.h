/* The text of TAU's files. Only the writer calls this. */
#ifndef PROBE_TAU_TEXT_H
#define PROBE_TAU_TEXT_H

#include "snapshot.h"
#include "tau_names.h"
#include "whole_file.h"

/* What a profile says about its origin. */
struct run_stamp {
    uint64_t written;       /* microseconds since 1970 */
    uint64_t family, job;   /* see earlier_run.h */
    bool is_context_chosen; /* by the program */
};

void tau_write_metadata(struct whole_file *file, struct run_stamp stamp);
void tau_write_profile(struct whole_file *file, struct snapshot *snapshot, struct run_stamp stamp);

/* Adds the events and aggregates to a profile. */
void tau_write_aggregates(struct whole_file *file);

void tau_write_event_table(struct whole_file *file);

/* False if there is no such file, or this library did not write it. */
bool tau_read_stamp(const char *path, struct run_stamp *stamp);
void tau_change_job(const char *path, uint64_t job);

/* Whether the file starts as the event tables of this library do. */
bool tau_is_own_event_table(const char *path);

#endif
