/* The life of a measured process: its threads, their ids, fork, and when profiles are written. */
#ifndef PROBE_PROCESS_H
#define PROBE_PROCESS_H

#include "recorder.h"

/* A recorder for the calling thread, which the process owns; NULL if it is not to be measured.
 * Call it within a guard. */
struct recorder *process_add_thread(void);

/* Writes every profile for the last time. */
void process_finish(void);

#endif
