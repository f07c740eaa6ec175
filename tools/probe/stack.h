/* Tells which open frames are still on the machine's stack. longjmp, and exceptions in code from
 * clang, leave functions without calling their exit hooks. */
#ifndef PROBE_STACK_H
#define PROBE_STACK_H

#include "recorder.h"

struct stack_view {
    struct open_call *survivor; /* the innermost frame that is alive */
    bool is_signal_stack;
    bool is_unproven; /* the unwinder came to an end before it reached the survivor */
    /* Of the stack frame that called the hook; 0 without unwind tables. */
    intptr_t frame_size;
    uintptr_t function;
};

/* Asks the unwinder, which takes about a microsecond. Call it below the hook, within a guard. */
struct stack_view stack_inspect(struct open_call *top, struct hook hook);

/* Whether readable memory joins the two places without a gap, as it does within one stack. *span
 * remembers the last such memory. True if the kernel does not tell. */
bool stack_is_one(intptr_t low, intptr_t high, struct address_span *span);

/* The highest that the stack pointer may be while the anchor's function runs. After its first
 * hook, a function may still have an earlier call's arguments to take off the stack. */
static inline intptr_t anchor_reach(const struct stack_anchor *anchor) {
    enum {
        PENDING_ARGUMENTS = 16
    };
    const struct hook_site *site = anchor->site;
    bool is_midway = site && site->function != (uintptr_t)site->target;
    return anchor->stack + (is_midway ? PENDING_ARGUMENTS : 0);
}

#endif
