/* What the basic block around a sampled instruction consists of. hpc-overlay finds that in the
 * binary, and keeps it as a short text in the instruction's scope, so that a stored stream needs no
 * binary. hpc-cct(5) describes the text:
 *
 *     instructions=6 vector=2 bits=256 at=division copy=vector of=0x11a0 loop=solve.c:40
 *
 * A call into another module has instead the name that it calls, after MIX_OF_CALL. The frame below
 * it may have none, if that function jumps on to one that was stripped.
 */
#ifndef CCT_BLOCK_MIX_H
#define CCT_BLOCK_MIX_H

#include "base/buffer.h"

#define MIX_OF_CALL "calls="

enum {
    BITS_SCALABLE = 1, /* the width of SVE, which the code does not say */
};

/* The slow operation that a sample is at, or right behind. */
enum slow_operation {
    SLOW_NONE,
    SLOW_DIVISION, /* or a square root */
    SLOW_GATHER,   /* or a scatter */
    SLOW_OPERATIONS,
};

/* A compiler that vectorises a loop of the source makes several copies of its body. */
enum loop_copy {
    COPY_NONE, /* the block is not known to stem from such a loop */
    COPY_VECTOR,
    COPY_SCALAR,
    COPY_ORDERED_SUM, /* computes vectors, and then adds up their elements one by one */
    COPY_SET_UP,      /* has no arithmetic, and decides which of the copies run */
    LOOP_COPIES,
};

struct block_mix {
    uint32_t instructions;   /* may be 0 if the next three are */
    uint32_t scalar, vector; /* those that do floating-point arithmetic */
    uint32_t integer;        /* those that do arithmetic on vectors of integers */
    uint32_t bits;           /* the width of most of `vector`, or else of `integer` */
    enum slow_operation at;
    enum loop_copy copy;
    uint64_t original; /* an address in the vector loop that it is a copy of */
    const char *loop;  /* that loop's place, as "solve.c:40"; borrowed */
};

void block_mix_spell(struct buffer *text, const struct block_mix *mix);

/* False if the text is no mix. The mix points into it. */
bool block_mix_parse(struct block_mix *mix, const char *text);

#endif
