/* One thread's measurements: a tree of call paths and a stack of open frames, all in one arena.
 *
 * Only exclusive time is kept. Each hook gives the time since the last one to the innermost timed
 * frame, so the parts always add up, whatever is still open or was left by a jump.
 *
 * Only its own thread measures with a recorder, but a signal handler's hooks may run between any
 * two instructions of a hook, and the writer reads it at any time. So nothing moves, and each
 * change takes effect with a single store. */
#ifndef PROBE_RECORDER_H
#define PROBE_RECORDER_H

#include "call_path.h"
#include "clock.h"

#include <stdatomic.h>

#define PEEK(place) atomic_load_explicit(&(place), memory_order_relaxed)

/* The bits of a hook's kind. */
enum {
    HOOK_TIMED = 1,
    HOOK_FUNCTION = 2, /* else a region */
    HOOK_ON_STACK = 4, /* it cannot outlast the stack frame that it was called from */
    HOOK_UNLOADED = 8, /* in a site only: another library has its target's address now */
};

/* One call of an entry hook. */
struct hook {
    void *target;     /* the function or region */
    uintptr_t code;   /* where the hook was called */
    intptr_t stack;   /* the stack pointer there */
    uintptr_t caller; /* the return address of that stack frame */
    unsigned kind;
};

/* A place in the code that enters a target, as reached by one path. */
struct hook_site {
    void *target;
    uintptr_t code;
    unsigned kind;
    bool is_timed;
    /* Any nearer to the top frame's stack, and that frame may be gone. INTPTR_MAX closes the fast
     * way in. */
    _Atomic intptr_t least_gap;
    struct call_path *path; /* a child of `from`, unless recursion is folded */
    _Atomic uint64_t calls;
    struct hook_site *_Atomic branches[TRIE_WAYS];
    uintptr_t function; /* the start of the machine code around `code`, or 0 */
    struct call_path *from;
    struct hook_site *older, *next_fast;
};

/* The stack frame that an open call stands or falls with. */
struct stack_anchor {
    intptr_t stack; /* 0 on a signal stack, whose addresses say nothing */
    uintptr_t caller;
    const struct hook_site *site; /* NULL if there is no such frame */
};

struct open_call {
    void *target;
    struct call_path *path;
    struct call_path
        *_Atomic timed; /* where the time goes: a count-only call leaves it as it was */
    struct stack_anchor anchor;
    struct open_call *below;
    struct open_call *spare; /* the next to use after this one */
};

struct address_span {
    intptr_t low, high;
};

struct recorder {
    struct open_call *_Atomic top, *_Atomic spare;
    _Atomic uint64_t charged_until;
    struct open_call bottom;
    struct call_path root;
    struct call_paths paths;
    struct hook_site *_Atomic newest_site;
    struct hook_site *fast_sites; /* those whose fast way is open; under the tables' lock */
    struct arena arena;
    atomic_bool is_out_of_memory, has_ended;
    /* The thread has switched stacks, so its open frames say nothing: only calls are counted right.
     */
    atomic_bool has_fibers;
    struct address_span stack;
    uint64_t closed_early; /* frames that a region's end has closed, and that have yet to return */
    uint32_t id;
    int exit_rounds;
    struct recorder *next, **link; /* among the process's threads */
};

/* NULL for want of memory. */
struct recorder *recorder_create(void);
void recorder_destroy(struct recorder *recorder);

/* Drops what was measured, and keeps the open frames. */
void recorder_restart(struct recorder *recorder);

/* The slow way in: closes frames that a jump has left, and makes a site and a spare frame.
 * Call it within a guard. Returns false for want of memory. */
bool recorder_enter(struct recorder *recorder, struct hook hook);

/* While a library is being unloaded, every call takes the slow way in, which checks what its
 * target's address means. Call these two under the tables' lock; `change` is 1 or -1. */
void recorders_count_unload(int change);
void recorder_close_fast_ways(struct recorder *recorder);

/* The threads that were unloading libraries are gone. */
void recorders_after_fork(void);

/* An addition that a signal cannot split. No other processor adds, so it needs no bus lock. */
static inline void add_unsplit(_Atomic uint64_t *sum, uint64_t amount) {
#ifdef __x86_64__
    __asm__ volatile("addq %1, %0" : "+m"(*sum) : "er"(amount) : "cc");
#else
    atomic_fetch_add_explicit(sum, amount, memory_order_relaxed);
#endif
}

static inline void recorder_charge(struct recorder *recorder, struct call_path *path) {
    uint64_t now = clock_ticks();
    atomic_signal_fence(memory_order_seq_cst);
    int64_t elapsed = (int64_t)(now - PEEK(recorder->charged_until));
    if (__builtin_expect(elapsed > 0, true)) { /* else a handler has just charged it */
        add_unsplit(&recorder->charged_until, (uint64_t)elapsed);
        add_unsplit(&path->ticks, (uint64_t)elapsed);
    }
}

static inline uint64_t hook_hash(struct hook hook) {
    return (hook.code + (uintptr_t)hook.target) * 0x9e3779b97f4a7c15U;
}

static inline struct hook_site *path_find_site(struct call_path *path, struct hook hook) {
    struct hook_site *site = PEEK(path->sites);
    for (uint64_t hash = hook_hash(hook); site; hash <<= TRIE_BITS) {
        if (site->code == hook.code && site->target == hook.target && site->kind == hook.kind)
            break;
        site = PEEK(site->branches[hash >> (64 - TRIE_BITS)]);
    }
    return site;
}

/* `frame` is the recorder's spare frame, and has a spare of its own. */
static inline void recorder_push(struct recorder *recorder, struct open_call *top,
                                 struct open_call *frame, struct hook_site *site,
                                 struct hook hook) {
    /* Taken before it is filled, so that a handler uses the next one. */
    atomic_store_explicit(&recorder->spare, frame->spare, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    bool is_timed = hook.kind & HOOK_TIMED && site->is_timed;
    frame->target = hook.target;
    frame->path = site->path;
    frame->anchor = hook.kind & HOOK_ON_STACK ? (struct stack_anchor){hook.stack, hook.caller, site}
                                              : top->anchor;
    frame->below = top;
    atomic_store_explicit(&frame->timed, is_timed ? site->path : PEEK(top->timed),
                          memory_order_release);
    add_unsplit(&site->calls, 1);
    if (is_timed)
        recorder_charge(recorder, PEEK(top->timed));
    atomic_store_explicit(&recorder->top, frame, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
    /* Again, in case a handler closed dead frames meanwhile. */
    atomic_store_explicit(&recorder->spare, frame->spare, memory_order_relaxed);
}

/* Closes the frames from `top` down to `frame`. */
static inline void recorder_pop(struct recorder *recorder, struct open_call *top,
                                struct open_call *frame) {
    struct open_call *below = frame->below;
    if (PEEK(top->timed) != PEEK(below->timed))
        recorder_charge(recorder, PEEK(top->timed));
    atomic_store_explicit(&recorder->top, below, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
    atomic_store_explicit(&recorder->spare, frame, memory_order_relaxed);
}

/* Closes every frame above `survivor`. */
void recorder_pop_to(struct recorder *recorder, const struct open_call *survivor);

#endif
