/* The parts of a finding about a loss of time: its sentence, and the question that bears it out. */
#ifndef ANALYSIS_DIAGNOSIS_SENTENCE_H
#define ANALYSIS_DIAGNOSIS_SENTENCE_H

#include "analysis/diagnosis/causes.h"
#include "analysis/thread_sets.h"

/* Appends " in solve (app.c:20)", if the cause has a function. */
void sentence_add_place(struct buffer *text, const struct found_cause *found);

/* Narrows the question to the cause, and has it show the mean that the finding speaks of. */
void sentence_report(const struct inquiry *inquiry, struct findings *findings, const char *rule,
                     const struct found_cause *found, struct question evidence,
                     struct buffer *text);

/* For a loss without a cause. Its greatest part is none, but it is the best place to start. */
void sentence_add_greatest_part(struct buffer *text, const struct inquiry *inquiry,
                                const struct loss *loss);

/* Appends ", 64% of it in MPI_Send", if a rule knows the call. */
void sentence_add_main_call(struct buffer *text, const struct inquiry *inquiry,
                            const struct loss *loss, const struct found_cause *found);

/* --imbalance shows the excess of a function, or else of the computation. That is more than the
 * waiting if others make up for some of it, or if it is spread over a rank's threads. The
 * evidence is narrowed to the computation if waiting would hide the excess. */
void sentence_add_excess(struct buffer *text, const struct inquiry *inquiry,
                         const struct found_cause *found, enum across across,
                         struct question *evidence);

#endif
