/* Several runs in one directory, as `hpcrun -o m` leaves them if it is started twice. A process
 * that was forked has the rank of its parent too, so the names alone do not tell. */
#ifndef READ_REPEATS_H
#define READ_REPEATS_H

#include "read/input.h"

/* Gives the files of each later run the run "DIRECTORY #2" and so on, which `runs` keeps. It looks
 * only at files whose names have a process id, and opens those of one rank if that rank occurs more
 * than once. */
void inputs_part_repeats(struct inputs *inputs, struct names *runs);

#endif
