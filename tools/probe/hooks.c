/* The hot path: entering and leaving functions and regions, with no lock and no system call. */
#include "guard.h"
#include "hpcprobe.h"
#include "process_state.h"
#include "stack.h"

/* The stack pointer and the place of whoever called the exported function. */
#if defined(__clang__) && defined(__aarch64__)
#define CALLER_STACK ((intptr_t)__builtin_sponentry())
#else
#define CALLER_STACK ((intptr_t)__builtin_dwarf_cfa())
#endif
#define CALLER_CODE ((uintptr_t)__builtin_return_address(0))

#define ENTER(target, caller, kind)                                                                \
    enter((struct hook){target, CALLER_CODE, CALLER_STACK, (uintptr_t)(caller), kind})

#define INLINE static inline __attribute__((always_inline))

/* Takes the hook in pieces, which keeps it in registers on the fast path. */
__attribute__((noinline)) static void enter_slowly(void *target, uintptr_t code, intptr_t stack,
                                                   uintptr_t caller, unsigned kind) {
    if (local.is_muted || !target)
        return;
    struct guard guard;
    guard_enter(&guard);
    struct recorder *recorder = guard.outside.recorder;
    if (!recorder)
        recorder = process_add_thread();
    if (recorder && !recorder_enter(recorder, (struct hook){target, code, stack, caller, kind})) {
        recorder->is_out_of_memory = true;
        recorder = NULL;
    }
    guard.outside = (struct local){recorder, !recorder};
    guard_leave(&guard);
}

INLINE void enter(struct hook hook) {
    struct recorder *recorder = local.recorder;
    if (recorder) {
        struct open_call *top = PEEK(recorder->top), *frame = PEEK(recorder->spare);
        struct hook_site *site = path_find_site(top->path, hook);
        if (site && top->anchor.stack - hook.stack >= PEEK(site->least_gap) && frame->spare) {
            recorder_push(recorder, top, frame, site, hook);
            return;
        }
    }
    enter_slowly(hook.target, hook.code, hook.stack, hook.caller, hook.kind);
}

/* After a jump out of recursion, only the stack tells which of a target's frames is ending. When
 * the compiler has made the exit hook a tail call, that frame lies just below `stack`. */
__attribute__((noinline)) static void leave_slowly(struct recorder *recorder, const void *target,
                                                   intptr_t stack, bool is_tail_call) {
    struct open_call *top = PEEK(recorder->top), *ending = NULL;
    for (struct open_call *frame = top; frame->below; frame = frame->below) {
        bool is_alive = anchor_reach(&frame->anchor) >= stack;
        if (frame->target == target && !(ending && is_alive && is_tail_call))
            ending = frame;
        if (ending && (is_alive || !ending->anchor.stack))
            break;
    }
    for (struct open_call *frame = top; ending && !stack && frame != ending; frame = frame->below)
        recorder->closed_early += frame->anchor.site != frame->below->anchor.site ||
                                  frame->anchor.stack != frame->below->anchor.stack;
    if (ending)
        recorder_pop(recorder, top, ending);
    else if (stack && recorder->closed_early)
        recorder->closed_early--;
    else if (stack) /* it was taken for dead, and has come back */
        recorder->has_fibers = true;
}

INLINE void leave(const void *target, intptr_t stack, bool is_tail_call) {
    struct recorder *recorder = local.recorder;
    if (!recorder || !target)
        return;
    struct open_call *top = PEEK(recorder->top);
    if (top->target == target && (is_tail_call ? top->below : top)->anchor.stack >= stack)
        recorder_pop(recorder, top, top);
    else
        leave_slowly(recorder, target, stack, is_tail_call);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the names that -finstrument-functions calls */
#pragma GCC visibility push(default)
void __cyg_profile_func_enter(void *function, void *caller);
void __cyg_profile_func_exit(void *function, void *caller);
#pragma GCC visibility pop

void __cyg_profile_func_enter(void *function, void *caller) {
    ENTER(function, caller, HOOK_FUNCTION | HOOK_ON_STACK | HOOK_TIMED);
}

void __cyg_profile_func_exit(void *function, void *caller) {
    leave(function, CALLER_STACK, CALLER_CODE == (uintptr_t)caller);
}
/* NOLINTEND(bugprone-reserved-identifier) */

void hpcprobe_begin(hpcprobe_region *region) {
    ENTER(region, NULL, HOOK_TIMED);
}

void hpcprobe_begin_count(hpcprobe_region *region) {
    ENTER(region, NULL, 0);
}

/* The end may be called from anywhere, so the stack has no say. */
void hpcprobe_end(hpcprobe_region *region) {
    leave(region, 0, false);
}

hpcprobe_region *hpcprobe_scope_begin(hpcprobe_region *region, void *return_address) {
    ENTER(region, return_address, HOOK_ON_STACK | HOOK_TIMED);
    return region;
}

hpcprobe_region *hpcprobe_scope_begin_count(hpcprobe_region *region, void *return_address) {
    ENTER(region, return_address, HOOK_ON_STACK);
    return region;
}

void hpcprobe_scope_end(hpcprobe_region *const *region) {
    leave(*region, CALLER_STACK, false);
}
