/* Puts the intervals of a log's threads in the order in which they nest. */
#ifndef FORMAT_INTERVAL_ORDER_H
#define FORMAT_INTERVAL_ORDER_H

#include "format/interval_log.h"

/* Sorts each thread's intervals, callers first. A range that straddles the end of a function
 * shrinks to the part that nests, a sample gets its length, and PyTorch's backward pass moves to
 * the thread that waits for it. */
void interval_log_order(struct interval_log *log);

#endif
