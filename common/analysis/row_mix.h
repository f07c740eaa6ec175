/* What the instructions of a loop or a function say about it. Each instruction of a basic block is
 * taken to have an equal part of the block's cost, since single samples pile up behind whatever
 * stalls. hpc-methods(7) has the rules. */
#ifndef ANALYSIS_ROW_MIX_H
#define ANALYSIS_ROW_MIX_H

#include "analysis/view.h"
#include "cct/block_mix.h"

/* A figure that is unknown is NaN. */
struct row_mix {
    double vector_percent;     /* of the floating-point arithmetic */
    double vector_bits;        /* the width that has most of that, or of the integer vectors */
    double arithmetic_percent; /* of the instructions: those of floating point */
    bool is_scalable;          /* the vectors are SVE's, and so have no known width */
    bool is_integer;           /* it works on vectors of integers more than on floating point */
    enum loop_copy slow_copy;  /* most of its arithmetic is in such a one; see struct slow_loop */
    double division_percent, gather_percent, call_percent; /* of its inclusive cost */
    double cost; /* that the figures rest on; 0 if all are unknown */
};

/* A loop of the source that has vector code, but most of its cost in scalar arithmetic. */
struct slow_loop {
    const char *name;    /* such as "solve.c:40"; borrowed from the run */
    enum loop_copy copy; /* neither COPY_NONE nor COPY_VECTOR */
    double cost;         /* of such copies */
    uint32_t context;    /* of its costliest instruction */
};

struct slow_loops {
    struct slow_loop *items;
    size_t count, capacity;
};

static inline bool view_has_mixes(enum view_kind kind) {
    return kind == VIEW_FUNCTION || kind == VIEW_LOOP;
}

/* Whether the leading metric weighs instructions, as time and cycles do, and any has a mix. */
bool costs_have_mixes(const struct metric_costs *costs);

/* One for each of `count` rows of a view of loops or functions: those of `rows`, or if that is
 * NULL, the view's first. Row 0 must come first, and is for all computation. `sums` is the view's
 * tally. The caller frees the array. */
struct row_mix *row_mixes_find(const struct metric_costs *costs, const struct view *view,
                               const struct row_sums *sums, const uint32_t *rows, size_t count);

/* The caller frees the array. */
struct slow_loops slow_loops_find(const struct metric_costs *costs);

extern const struct row_mix unknown_mix;

/* Appends "Vectors: 23% of the floating-point time, ...". False if there is next to none. */
bool row_mix_add_summary(struct buffer *line, const struct row_mix *mix);

/* Appends "100% 256b", "0%" or "int 128b"; nothing where arithmetic plays no part. */
void row_mix_add_vectors(struct buffer *text, const struct row_mix *mix);

/* Appends "100% 256b -> 0%" if vectors were lost or gained, or have another width. */
void row_mix_add_change(struct buffer *text, const struct row_mix *before,
                        const struct row_mix *after);

/* Appends what else stands out, such as "scalar copy" or "85% division"; often nothing. */
void row_mix_add_remark(struct buffer *text, const struct row_mix *mix);

/* "integer", "SVE", "scalar copy", "ordered sum", "short trips" or "". */
const char *row_mix_kind(const struct row_mix *mix);

#endif
