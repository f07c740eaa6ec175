#include "snapshot.h"

#include "row_label.h"

static struct snapshot_row *intern_row(struct snapshot *snapshot, const struct call_path *path) {
    struct snapshot_row model = {.label = label_of(path->callee)};
    if (!model.label)
        return NULL;
    model.flat = trie_intern(&snapshot->flat_rows, &snapshot->arena, bytes_of_string(model.label),
                             &model, sizeof model);
    if (!model.flat)
        return NULL;
    model.parent = path->parent->row;
    model.older = snapshot->newest;
    const void *key[] = {model.parent, model.flat};
    struct snapshot_row *row =
        trie_intern(&snapshot->path_rows, &snapshot->arena, KEY_OF(key), &model, sizeof model);
    if (row && row->older == snapshot->newest)
        snapshot->newest = row;
    return row;
}

static bool copy_measurements(struct snapshot *snapshot, struct recorder *recorder, uint64_t now) {
    /* These first: their paths are then sure to be in the table. */
    const struct hook_site *newest_site = recorder->newest_site;
    const struct call_path *running = recorder->top->timed;
    double scale = clock_nanoseconds_per_tick();
    recorder->root.row = &snapshot->root;
    snapshot->root.exclusive = (uint64_t)((double)recorder->root.ticks * scale);
    /* A busy thread could add paths faster than they are named. */
    size_t count = trie_count(&recorder->paths.all);
    for (struct call_path *path = trie_first(&recorder->paths.all); count--;
         path = trie_next(path)) {
        if (!(path->row = intern_row(snapshot, path)))
            return false;
        path->row->exclusive += (uint64_t)((double)path->ticks * scale);
    }
    for (const struct hook_site *site = newest_site; site; site = site->older) {
        uint64_t calls = site->calls;
        site->path->row->calls += calls;
        site->from->row->child_calls += calls;
    }
    uint64_t charged_until = recorder->charged_until;
    if (!recorder->has_ended && now > charged_until)
        running->row->exclusive += (uint64_t)((double)(now - charged_until) * scale);
    return true;
}

/* Hatchet wants integers in the root's row. So that the parts still add up, the root's own time
 * and that of the longest path are rounded up by less than a microsecond each. */
static void round_root(struct snapshot *snapshot) {
    struct snapshot_row *longest = NULL;
    uint64_t total = 0;
    for (struct snapshot_row *row = snapshot->newest; row; row = row->older) {
        total += row->exclusive;
        if (!longest || row->exclusive > longest->exclusive)
            longest = row;
    }
    if (longest)
        longest->exclusive += (1000 - total % 1000) % 1000;
    snapshot->root.exclusive += (1000 - snapshot->root.exclusive % 1000) % 1000;
}

static bool is_recursive(const struct snapshot_row *row) {
    const struct snapshot_row *above = row->parent;
    while (above && above->flat != row->flat)
        above = above->parent;
    return above != NULL;
}

static void add_up(struct snapshot *snapshot) {
    for (struct snapshot_row *row = snapshot->newest; row; row = row->older) {
        row->inclusive += row->exclusive;
        row->parent->inclusive += row->inclusive;
        row->flat->calls += row->calls;
        row->flat->child_calls += row->child_calls;
        row->flat->exclusive += row->exclusive;
        if (!is_recursive(row))
            row->flat->inclusive += row->inclusive;
        /* After a fork, a frame from the parent has no call, but must lead to those below it. */
        row->is_used |= row->calls || row->inclusive;
        row->flat->is_used |= row->is_used;
        row->parent->is_used |= row->is_used;
    }
    snapshot->root.inclusive += snapshot->root.exclusive;
}

/* Leaves what holds whatever the stack was: each name's calls, and the time of the whole thread. */
static void keep_only_calls(struct snapshot *snapshot) {
    for (struct snapshot_row *row = snapshot->newest; row; row = row->older) {
        row->is_used = false;
        row->flat->child_calls = row->flat->exclusive = row->flat->inclusive = 0;
    }
    snapshot->root.child_calls = 0;
    snapshot->root.exclusive = snapshot->root.inclusive;
}

bool snapshot_take(struct snapshot *snapshot, struct recorder *recorder, uint64_t now) {
    snapshot->root = (struct snapshot_row){.label = ".TAU application", .calls = 1};
    if (recorder->is_out_of_memory || !copy_measurements(snapshot, recorder, now))
        return false;
    round_root(snapshot);
    add_up(snapshot);
    if (recorder->has_fibers)
        keep_only_calls(snapshot);
    return true;
}
