#include "recorder.h"

#include "settings.h"
#include "stack.h"

enum {
    FRAMES_AT_ONCE = 64
};

static struct open_call *make_frames(struct arena *arena) {
    struct open_call *frames = arena_take(arena, FRAMES_AT_ONCE * sizeof *frames);
    for (size_t i = 1; frames && i < FRAMES_AT_ONCE; i++)
        frames[i - 1].spare = &frames[i];
    return frames;
}

struct recorder *recorder_create(void) {
    struct arena arena = {0};
    struct open_call *frames = make_frames(&arena);
    struct recorder *recorder = frames ? arena_take(&arena, sizeof *recorder) : NULL;
    if (!recorder) {
        arena_release(&arena);
        return NULL;
    }
    recorder->arena = arena;
    recorder->bottom.path = &recorder->root;
    recorder->bottom.timed = &recorder->root;
    recorder->bottom.anchor.stack = INTPTR_MAX;
    recorder->top = &recorder->bottom;
    recorder->spare = frames;
    recorder->charged_until = clock_ticks();
    return recorder;
}

void recorder_destroy(struct recorder *recorder) {
    arena_release(&recorder->arena);
}

void recorder_restart(struct recorder *recorder) {
    recorder->root.ticks = 0;
    for (struct call_path *path = trie_first(&recorder->paths); path; path = trie_next(path))
        path->ticks = 0;
    for (struct hook_site *site = recorder->newest_site; site; site = site->older)
        site->calls = 0;
    recorder->charged_until = clock_ticks();
}

void recorder_pop_to(struct recorder *recorder, const struct open_call *survivor) {
    struct open_call *top = recorder->top, *lowest = NULL;
    for (struct open_call *frame = top; frame != survivor; frame = frame->below)
        lowest = frame;
    if (lowest)
        recorder_pop(recorder, top, lowest);
}

/* Deep recursion returns to an ancestor instead of making the tree deeper, but only to one whose
 * path holds the same set of callees. So each callee is on the path exactly while it is on the
 * stack, and its inclusive time stays right. */
static struct call_path *extend_path(struct recorder *recorder, struct call_path *from, callee *called) {
    struct call_path *earlier = from;
    while (earlier->parent && earlier->callee != called)
        earlier = earlier->parent;
    bool is_recursive = earlier->callee == called;
    if (is_recursive && from->depth >= settings.exact_depth &&
        earlier->distinct_callees == from->distinct_callees)
        return earlier;
    struct call_path model = {.parent = from,
                         .callee = called,
                         .depth = from->depth + 1,
                         .distinct_callees = from->distinct_callees + !is_recursive};
    const void *key[] = {from, called};
    return trie_intern(&recorder->paths, &recorder->arena, KEY_OF(key), &model, sizeof model);
}

static struct hook_site *intern_site(struct recorder *recorder, struct call_path *from, struct hook hook) {
    struct hook_site *_Atomic *link;
    struct hook_site *site = path_find_site(from, hook, &link);
    if (site)
        return site;
    callee *called = hook.kind & HOOK_FUNCTION ? callee_of_function(hook.target) : hook.target;
    struct call_path *path = called ? extend_path(recorder, from, called) : NULL;
    if (!path || !(site = arena_take(&recorder->arena, sizeof *site)))
        return NULL;
    *site = (struct hook_site){.target = hook.target,
                          .code = hook.code,
                          .kind = hook.kind,
                          .is_timed = settings.is_timed,
                          .least_gap = INTPTR_MAX,
                          .path = path,
                          .from = from,
                          .older = recorder->newest_site};
    *link = site;
    recorder->newest_site = site;
    return site;
}

bool recorder_enter(struct recorder *recorder, struct hook hook) {
    struct stack_view view = stack_inspect(recorder->top, hook);
    recorder_pop_to(recorder, view.survivor);
    struct open_call *top = recorder->top, *frame = recorder->spare;
    if (!frame->spare)
        frame->spare = make_frames(&recorder->arena);
    struct hook_site *site = frame->spare ? intern_site(recorder, top->path, hook) : NULL;
    if (!site)
        return false;
    if (view.is_signal_stack) {
        hook.stack = 0;
    } else {
        /* The top frame has proved to be alive at this distance, so next time it needs no proof. */
        intptr_t gap = top->anchor.stack - hook.stack;
        if (gap > view.frame_size)
            gap = view.frame_size;
        if (gap < site->least_gap)
            site->least_gap = gap;
        site->function = view.function;
    }
    recorder_push(recorder, top, frame, site, hook);
    return true;
}
