#include "recorder.h"

#include "guard.h"
#include "settings.h"
#include "stack.h"

enum {
    FRAMES_AT_ONCE = 64
};

static atomic_int unloads_under_way;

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
    for (struct call_path *path = trie_first(&recorder->paths.all); path; path = trie_next(path))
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

/* Of the sites that libraries at one address have left, only that of `called` stays visible to
 * path_find_site(). Returns it, or else NULL and in *link the place where it would hang. */
static struct hook_site *select_site(struct call_path *from, struct hook hook, const callee *called,
                                     struct hook_site *_Atomic **link) {
    *link = &from->sites;
    for (uint64_t hash = hook_hash(hook); **link; hash <<= TRIE_BITS) {
        struct hook_site *site = **link;
        if (site->code == hook.code && site->target == hook.target &&
            (site->kind | HOOK_UNLOADED) == (hook.kind | HOOK_UNLOADED)) {
            if (site->path->callee == called) {
                site->kind = hook.kind;
                return site;
            }
            site->kind |= HOOK_UNLOADED;
        }
        *link = &site->branches[hash >> (64 - TRIE_BITS)];
    }
    return NULL;
}

static struct hook_site *intern_site(struct recorder *recorder, struct call_path *from,
                                     struct hook hook) {
    callee *called = hook.kind & HOOK_FUNCTION ? callee_of_function(hook.target) : hook.target;
    if (!called)
        return NULL;
    struct hook_site *_Atomic *link;
    struct hook_site *site = select_site(from, hook, called, &link);
    if (site)
        return site;
    struct call_path *path = call_paths_extend(&recorder->paths, &recorder->arena, from, called);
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

void recorders_count_unload(int change) {
    if (unloads_under_way + change >= 0) /* else a library's destructor has forked this process */
        unloads_under_way += change;
}

void recorders_after_fork(void) {
    unloads_under_way = 0;
}

void recorder_close_fast_ways(struct recorder *recorder) {
    for (struct hook_site *site = recorder->fast_sites; site; site = site->next_fast)
        site->least_gap = INTPTR_MAX;
    recorder->fast_sites = NULL;
}

static void open_fast_way(struct recorder *recorder, struct hook_site *site, intptr_t gap) {
    guard_lock_tables_within();
    if (!unloads_under_way) {
        if (site->least_gap == INTPTR_MAX) {
            site->next_fast = recorder->fast_sites;
            recorder->fast_sites = site;
        }
        site->least_gap = gap;
    }
    guard_unlock_tables_within();
}

bool recorder_enter(struct recorder *recorder, struct hook hook) {
    struct stack_view view = stack_inspect(recorder->top, hook);
    recorder_pop_to(recorder, view.survivor);
    struct open_call *top = recorder->top, *frame = recorder->spare;
    if (view.is_unproven && top->anchor.site && !recorder->has_fibers)
        recorder->has_fibers = !stack_is_one(hook.stack, top->anchor.stack, &recorder->stack);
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
            open_fast_way(recorder, site, gap);
        site->function = view.function;
    }
    recorder_push(recorder, top, frame, site, hook);
    return true;
}
