/* The life of a measured process: its threads, their ids, fork, and when profiles are written. */
#ifndef PROBE_PROCESS_STATE_H
#define PROBE_PROCESS_STATE_H

#include "recorder.h"

/* A recorder for the calling thread, which the process owns; NULL if it is not to be measured.
 * Call it within a guard. */
struct recorder *process_add_thread(void);

/* Writes every profile for the last time. */
void process_finish(void);

/* Leaves that to an exit handler. False if there can be none. */
bool process_finish_at_exit(void);

/* Whether this is a child of vfork, or another that the fork handlers did not see. What it holds
 * are its parent's measurements. */
bool process_is_borrowed(void);

/* Around whatever may unload a library. */
void process_begin_unload(void);
void process_end_unload(void);

#endif
