/* What a thread's place in its trace means to the blame. */
#ifndef ANALYSIS_TIMELINE_STANCES_H
#define ANALYSIS_TIMELINE_STANCES_H

#include "analysis/time_kinds.h"
#include "format/trace_cursor.h"

/* A state is one of these, and above its bits the context that is worked in. */
enum stance {
    STANCE_NONE,
    STANCE_ABSENT, /* it may be what is waited for, but nothing says what it does */
    STANCE_WORKING,
    STANCE_UNCOUNTED_MPI,
    STANCE_COLLECTIVE, /* from here on, it waits */
    STANCE_START_UP,   /* which is waiting only while another thread works */
    STANCE_MESSAGE,
    STANCE_BARRIER,
    STANCE_LOCK,
    STANCE_BRIEF_MPI,
    STANCE_BRIEF_WAIT,
    STANCES,
    STANCE_BITS = 4,
};

static inline enum stance stance_of(uint32_t state) {
    return state & ((1U << STANCE_BITS) - 1);
}

/* The state of each context. `counted`, by context, says whose waiting counts; NULL is all. The
 * caller frees the list. */
uint32_t *stances_list_states(const struct run *run, const struct context_time *kinds,
                              const bool *counted);

/* Lets a wait last through the sleep that follows it, and marks the waits that have too few samples
 * to show what the others do meanwhile. */
void stances_revise(struct trace_record *records, size_t count, double period);

#endif
