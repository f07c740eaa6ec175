/* Turns the frames of perf's samples into contexts; private to its codec. A frame is a function
 * with perf's name, the functions that perf says were inlined there, and the instruction, by which
 * hpc-overlay finds lines and loops. Zeroed but for the tree, which it borrows, it is ready. */
#ifndef FORMAT_PERF_TEXT_STACKS_H
#define FORMAT_PERF_TEXT_STACKS_H

#include "base/lines.h"
#include "format/perf/samples.h"

struct perf_stacks {
    struct cct *tree;
    struct names lines;                     /* most come again and again */
    ARRAY(struct perf_known_frame) frames;  /* by the id of the line */
    ARRAY(uint32_t) pushed;                 /* ids of lines, from the innermost */
    ARRAY(struct perf_placed_frame) placed; /* the stack before, from the outermost */
    struct names rests;                     /* of headings; they too come again */
    ARRAY(uint32_t) rest_lines;             /* by the id of the rest: that of its frame, or 0 */
    struct buffer text;
};

/* Adds a caller to the stack that is being read. False if the trimmed line is no frame. */
bool perf_stacks_push(struct perf_stacks *stacks, struct bytes line);

/* Adds the frame of a sample without a call graph, if what follows its event holds one. */
void perf_stacks_push_sampled(struct perf_stacks *stacks, struct bytes rest, struct bytes event);

/* With source lines, perf says only below a frame that it was inlined. */
void perf_stacks_mark_inlined(struct perf_stacks *stacks);

/* Empties the stack, adds to `signs` what it shows, and returns its innermost context. */
uint32_t perf_stacks_finish(struct perf_stacks *stacks, unsigned *signs);

void perf_stacks_free(struct perf_stacks *stacks);

#endif
