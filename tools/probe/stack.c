#include "stack.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
#include <unwind.h>

struct stack_walk {
    struct hook hook;
    struct stack_view view;
    intptr_t low; /* the stack pointer of the frame last visited; 0 until the hook's caller */
};

/* Judges open frames by one stack frame, which spans from walk->low to `high` and returns to
 * `caller`. Returns true once the survivor is certain. */
static bool judge(struct stack_walk *walk, intptr_t high, uintptr_t caller) {
    for (;; walk->view.survivor = walk->view.survivor->below) {
        const struct stack_anchor *anchor = &walk->view.survivor->anchor;
        if (!anchor->site)
            return true;
        if (anchor->stack < high && anchor_reach(anchor) >= walk->low && anchor->caller == caller)
            return true;
        if (anchor_reach(anchor) >= high)
            return false;
    }
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *argument) {
    struct stack_walk *walk = argument;
    int was_interrupted = 0;
    uintptr_t code = _Unwind_GetIPInfo(context, &was_interrupted);
    intptr_t stack = (intptr_t)_Unwind_GetCFA(context);
    if (!walk->low) {
        if (code == walk->hook.code) {
            walk->low = stack;
            walk->view.function = _Unwind_GetRegionStart(context);
        }
        return _URC_NO_REASON;
    }
    if (!walk->view.frame_size)
        walk->view.frame_size = stack - walk->hook.stack;
    /* Interrupted code may be a hook that is halfway through closing the top frame. */
    walk->view.is_unproven = !was_interrupted && (!code || !judge(walk, stack, code));
    if (!code || !walk->view.is_unproven)
        return _URC_END_OF_STACK;
    walk->low = stack;
    return _URC_NO_REASON;
}

/* Frames that share the hook's stack frame are those that it is inlined into, unless the same place
 * has been called again: then this hook has run there already, or it starts another function. */
static struct open_call *skip_earlier_activation(struct stack_view view, struct hook hook) {
    bool starts_function = view.function == (uintptr_t)hook.target;
    struct open_call *survivor = view.survivor;
    for (struct open_call *frame = survivor;
         frame->anchor.site && frame->anchor.stack < hook.stack + view.frame_size;
         frame = frame->below) {
        const struct hook_site *site = frame->anchor.site;
        if (frame->anchor.caller == hook.caller &&
            (site->code == hook.code || (starts_function && site->function != view.function)))
            survivor = frame->below;
    }
    return survivor;
}

struct stack_view stack_inspect(struct open_call *top, struct hook hook) {
    stack_t signal_stack;
    if (sigaltstack(NULL, &signal_stack) == 0 && signal_stack.ss_flags & SS_ONSTACK)
        return (struct stack_view){.survivor = top, .is_signal_stack = true};
    while (anchor_reach(&top->anchor) < hook.stack)
        top = top->below;
    struct stack_walk walk = {.hook = hook, .view.survivor = top};
    _Unwind_Backtrace(visit, &walk);
    if (hook.kind & HOOK_ON_STACK)
        walk.view.survivor = skip_earlier_activation(walk.view, hook);
    return walk.view;
}

/* Takes a line of /proc/self/maps, "LOW-HIGH r...", and returns whether `span` is complete. */
static bool extend_span(struct address_span *span, const char *line, intptr_t address) {
    char *end;
    intptr_t low = (intptr_t)strtoull(line, &end, 16);
    intptr_t high = (intptr_t)strtoull(end + 1, &end, 16);
    if (end[1] != 'r')
        return false;
    if (low != span->high && address < span->high)
        return true;
    *span = (struct address_span){low == span->high ? span->low : low, high};
    return false;
}

/* pthread_getattr_np() would call malloc, which may be what the hook was called from. */
static struct address_span readable_span_around(intptr_t address) {
    int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (maps < 0)
        return (struct address_span){0, INTPTR_MAX};
    struct address_span span = {0};
    char piece[256];
    char line[48] = "";
    size_t length = 0;
    bool is_complete = false;
    for (ssize_t count; !is_complete && (count = read(maps, piece, sizeof piece)) > 0;) {
        for (ssize_t i = 0; !is_complete && i < count; i++) {
            if (length < sizeof line - 1)
                line[length++] = piece[i];
            if (piece[i] == '\n') {
                is_complete = extend_span(&span, line, address);
                length = 0;
            }
        }
    }
    close(maps);
    return span;
}

bool stack_is_one(intptr_t low, intptr_t high, struct address_span *span) {
    if (low < span->low || high >= span->high)
        *span = readable_span_around(low);
    return high < span->high;
}
