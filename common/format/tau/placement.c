/* From the rows of a TAU profile to a tree. TAU cuts paths to their last D frames, so the callees
 * of the row "a => b" are the rows "b => ...", whoever else calls b. Call the D - 1 frames that
 * such rows share a junction. Each row that leaves a junction is divided among the contexts that
 * arrive there, in proportion to what they spent in callees. With whole paths just one arrives. */
#include "base/text.h"
#include "cct/activity_rules.h"
#include "cct/placeholder.h"

#include "format/tau/parts.h"

#include <math.h>

/* Dividing can double the tree at every level. */
enum {
    MOST_DIVIDED_CONTEXTS = 1 << 18
};

struct piece {
    uint32_t context;
    double weight;
};

/* By context of the tree of paths, which may be a row, a junction, or both. */
struct node {
    uint32_t junction;     /* where the row's callees start */
    uint32_t next_arrival; /* the next row that has the same junction */
    uint32_t first_arrival;
    size_t first_piece, piece_count; /* the row's contexts, each weighted by its share of the row */
};

struct placement {
    struct tau_reader *reader;
    struct node *nodes;
    struct cct_children children;
    ARRAY(uint32_t) junctions; /* callees before callers, recursion aside */
    ARRAY(uint32_t) stack;

    bool has_samples;
    enum tau_measure measure;
    uint32_t metric;
    ARRAY(struct piece) pieces;
    ARRAY(struct piece) callers;
    double callers_weight;
    size_t divided;
};

static bool is_timer_row(const struct tau_row *row) {
    return row->is_stated && row->kind == TAU_TIMER;
}

/* Leaves the scopes from `path` up to just below `top` on the stack, the outermost last. */
static void stack_frames(struct placement *placement, uint32_t path, uint32_t top) {
    const struct cct *paths = &placement->reader->paths;
    placement->stack.count = 0;
    for (; path != top; path = cct_parent(paths, path))
        array_push(&placement->stack, cct_scope_id(paths, path));
}

static uint32_t descend(struct placement *placement, uint32_t context) {
    for (size_t i = placement->stack.count; i-- > 0;)
        context = cct_child(&placement->reader->decoded->tree, context, placement->stack.items[i]);
    return context;
}

static uint32_t without_first_frame(struct placement *placement, uint32_t path) {
    stack_frames(placement, path, CCT_ROOT);
    uint32_t shorter = CCT_ROOT;
    for (size_t i = placement->stack.count - 1; i-- > 0;)
        shorter = tau_extend_path(placement->reader, shorter, placement->stack.items[i], TAU_TIMER);
    return shorter;
}

static void find_junctions(struct placement *placement, uint32_t deepest) {
    struct tau_reader *reader = placement->reader;
    ARRAY(struct node) nodes = {0};
    for (uint32_t path = (uint32_t)reader->rows.count - 1; path != CCT_ROOT; path--) {
        const struct tau_row *row = &reader->rows.items[path];
        if (!is_timer_row(row))
            continue;
        bool is_cut = row->depth == deepest && deepest > 1 &&
                      (row->below[TAU_COST] > 0 || row->below[TAU_CALLS] > 0);
        uint32_t junction = is_cut ? without_first_frame(placement, path) : path;
        array_extend(&nodes, reader->rows.count);
        nodes.items[path].junction = junction;
        nodes.items[path].next_arrival = nodes.items[junction].first_arrival;
        nodes.items[junction].first_arrival = path;
    }
    array_extend(&nodes, reader->rows.count);
    placement->nodes = nodes.items;
    placement->children = cct_children_list(&reader->paths);
}

/* Depth first from the root, and then from whatever it does not lead to. */
static void order_junctions(struct placement *placement) {
    const struct cct *paths = &placement->reader->paths;
    struct cct_children unvisited = cct_children_list(paths);
    bool *is_seen = allocate(cct_size(paths), sizeof *is_seen);
    placement->stack.count = 0;
    for (uint32_t start = CCT_ROOT; start < cct_size(paths); start++) {
        if (!is_seen[start])
            array_push(&placement->stack, start);
        is_seen[start] = true;
        while (placement->stack.count) {
            uint32_t row = unvisited.first[array_last(&placement->stack)];
            if (!row) {
                array_push(&placement->junctions, placement->stack.items[--placement->stack.count]);
                continue;
            }
            unvisited.first[array_last(&placement->stack)] = unvisited.next[row];
            uint32_t junction = placement->nodes[row].junction;
            if (!is_seen[junction])
                array_push(&placement->stack, junction);
            is_seen[junction] = true;
        }
    }
    free(is_seen);
    cct_children_free(&unvisited);
}

static void add_callers(struct placement *placement, uint32_t row, double weight) {
    const struct node *node = &placement->nodes[row];
    for (size_t i = 0; weight > 0 && i < node->piece_count; i++) {
        struct piece piece = placement->pieces.items[node->first_piece + i];
        piece.weight *= weight;
        if (piece.weight > 0)
            array_push(&placement->callers, piece);
        placement->callers_weight += piece.weight;
    }
}

static void clear_callers(struct placement *placement) {
    placement->callers.count = 0;
    placement->callers_weight = 0;
}

/* Makes the path, as it is spelled, the only caller. */
static void call_from_path(struct placement *placement, uint32_t top, uint32_t path) {
    stack_frames(placement, path, CCT_ROOT);
    clear_callers(placement);
    array_push(&placement->callers, (struct piece){descend(placement, top), 1});
    placement->callers_weight = 1;
}

/* Makes sure of a caller for a row that continues `path` and adds that many frames. */
static void settle_callers(struct placement *placement, uint32_t path, size_t frames) {
    struct decoded *decoded = placement->reader->decoded;
    size_t count = placement->callers.count;
    if (count == 0) {
        call_from_path(placement, CCT_ROOT, path);
    } else if (count > 1 && placement->divided + count * frames > MOST_DIVIDED_CONTEXTS) {
        decoded_warn(decoded,
                     "its cut call paths are too entangled to be joined, so some lie "
                     "under 'partial call paths'; measure with a larger TAU_CALLPATH_DEPTH");
        uint32_t partial = scopes_add_entry(&decoded->scopes, ENTRY_PARTIAL);
        call_from_path(placement, cct_child(&decoded->tree, CCT_ROOT, partial), path);
    } else if (count > 1) {
        decoded_warn(decoded, "its call paths are cut, so a function's callees are divided among "
                              "its callers by estimate; a larger TAU_CALLPATH_DEPTH avoids that");
        placement->divided += count * frames;
    }
}

/* Whole numbers are divided into whole numbers, which add up exactly. */
static void place_row(struct placement *placement, uint32_t row, uint32_t start, double whole) {
    struct tau_reader *reader = placement->reader;
    const struct tau_row *rows = reader->rows.items;
    settle_callers(placement, start, rows[row].depth - rows[start].depth);
    stack_frames(placement, row, start);
    placement->nodes[row].first_piece = placement->pieces.count;
    placement->nodes[row].piece_count = placement->callers.count;
    double weight = 0;
    double given = 0;
    for (size_t i = 0; i < placement->callers.count; i++) {
        struct piece caller = placement->callers.items[i];
        weight += caller.weight;
        double due = whole * (weight / placement->callers_weight);
        due = whole == round(whole) ? round(due) : due;
        uint32_t context = descend(placement, caller.context);
        if (due != given)
            profile_add_cost(reader->profile, context, placement->metric, due - given);
        given = due;
        array_push(&placement->pieces,
                   (struct piece){context, caller.weight / placement->callers_weight});
    }
}

/* A recursive row has no pieces yet when its junction's turn comes, so it stays a leaf. */
static void gather_arrivals(struct placement *placement, uint32_t junction) {
    const struct node *nodes = placement->nodes;
    const struct tau_row *rows = placement->reader->rows.items;
    clear_callers(placement);
    for (uint32_t row = nodes[junction].first_arrival; row; row = nodes[row].next_arrival)
        add_callers(placement, row, rows[row].below[placement->measure]);
    for (uint32_t row = nodes[junction].first_arrival; row && !placement->callers.count;
         row = nodes[row].next_arrival)
        add_callers(placement, row, 1);
}

/* The share of its samples' cost that a timer hands down to them, which is no more than it has. */
static double share_of_samples(const struct tau_row *timer) {
    double own = timer->own[TAU_COST];
    return timer->sampled > 0 && own > 0 ? fmin(own / timer->sampled, 1) : 0;
}

static double cost_of_timer(const struct tau_row *timer, enum tau_measure measure) {
    double own = timer->own[measure];
    return measure == TAU_COST && own > 0 ? fmax(own - timer->sampled, 0) : own;
}

static void place_timers(struct placement *placement) {
    const struct tau_reader *reader = placement->reader;
    placement->pieces.count = placement->divided = 0;
    for (size_t row = 0; row < reader->rows.count; row++)
        placement->nodes[row].piece_count = 0;
    for (size_t i = placement->junctions.count; i-- > 0;) {
        uint32_t junction = placement->junctions.items[i];
        uint32_t row = placement->children.first[junction];
        if (row)
            gather_arrivals(placement, junction);
        for (; row; row = placement->children.next[row]) {
            if (is_timer_row(&reader->rows.items[row]))
                place_row(placement, row, junction,
                          cost_of_timer(&reader->rows.items[row], placement->measure));
        }
    }
}

static bool is_sample_row(const struct tau_row *row) {
    return row->is_stated && row->kind == TAU_SAMPLE;
}

/* A sample's path starts with the whole row of its timer. */
static uint32_t timer_of_sample(const struct tau_reader *reader, uint32_t row) {
    while (reader->rows.items[row].kind != TAU_TIMER)
        row = cct_parent(&reader->paths, row);
    return row;
}

/* Samples tell which code a timer's own time is spent in. That of MPI or of a barrier stays whole,
 * since the timer says best what it is. False if there are no samples. */
static bool add_up_samples(struct tau_reader *reader) {
    struct tau_row *rows = reader->rows.items;
    bool has_samples = false;
    for (uint32_t row = 1; row < reader->rows.count; row++) {
        if (!is_sample_row(&rows[row]))
            continue;
        has_samples = true;
        uint32_t timer = timer_of_sample(reader, row);
        const char *name = cct_name(&reader->paths, cct_scope(&reader->paths, timer)->name);
        if (classify_function(name, false).activity == ACTIVITY_COMPUTE)
            rows[timer].sampled += rows[row].own[TAU_COST];
    }
    return has_samples;
}

static void place_samples(struct placement *placement, bool is_share_of_timer) {
    struct tau_reader *reader = placement->reader;
    const struct tau_row *rows = reader->rows.items;
    for (uint32_t row = 1; row < reader->rows.count; row++) {
        if (!is_sample_row(&rows[row]))
            continue;
        uint32_t timer = timer_of_sample(reader, row);
        double share = is_share_of_timer ? share_of_samples(&rows[timer]) : 1;
        clear_callers(placement);
        add_callers(placement, timer, 1);
        place_row(placement, row, timer, share * rows[row].own[placement->measure]);
    }
}

/* TAU's top timer runs on an OpenMP worker while that has no region to work in. */
static void mark_idle_worker(struct tau_reader *reader, uint32_t metric) {
    struct cct *tree = &reader->decoded->tree;
    struct profile *profile = reader->profile;
    bool has_region = false;
    for (uint32_t row = 1; profile->thread != 0 && row < reader->rows.count; row++) {
        if (!is_timer_row(&reader->rows.items[row]))
            continue;
        const char *name = cct_name(tree, cct_scope(&reader->paths, row)->name);
        if (strstr(name, "parallel fork/join") || text_starts_with(name, "OpenMP_Parallel_Region"))
            return; /* it starts regions itself */
        has_region |= classify_function(name, false).is_parallel_region;
    }
    for (size_t i = 0; has_region && i < profile->values.count; i++) {
        struct value *value = &profile->values.items[i];
        const char *name = cct_name(tree, cct_scope(tree, value->context)->name);
        if (value->metric == metric && strcmp(name, ".TAU application") == 0)
            value->context = cct_child(tree, value->context,
                                       scopes_add_for_shown_name(tree->scopes, "<omp idle>"));
    }
}

static bool place_measure(struct placement *placement, enum tau_measure measure, const char *timed,
                          const char *sampled, struct error *error) {
    struct decoded *decoded = placement->reader->decoded;
    placement->measure = measure;
    if (!decoded_add_metric(decoded, timed, METRIC_SHOWN, &placement->metric, error))
        return false;
    place_timers(placement);
    if (measure == TAU_COST) {
        place_samples(placement, true);
        mark_idle_worker(placement->reader, placement->metric);
    }
    if (!placement->has_samples)
        return true;
    if (!decoded_add_metric(decoded, sampled, METRIC_SHOWN, &placement->metric, error))
        return false;
    place_samples(placement, false);
    return true;
}

/* Without paths, no tree gives the inclusive costs that the rows state. */
static bool keep_stated_inclusive(struct tau_reader *reader, struct error *error) {
    const struct tau_row *rows = reader->rows.items;
    char *name = format_string(STATED_INCLUSIVE "%s", reader->metric);
    uint32_t metric;
    bool done = decoded_add_metric(reader->decoded, name, METRIC_HIDDEN, &metric, error);
    free(name);
    for (uint32_t row = 1; done && row < reader->rows.count; row++) {
        if (!is_timer_row(&rows[row]))
            continue;
        uint32_t context =
            cct_child(&reader->decoded->tree, CCT_ROOT, cct_scope_id(&reader->paths, row));
        profile_add_cost(reader->profile, context, metric,
                         rows[row].own[TAU_COST] + rows[row].below[TAU_COST]);
        if (rows[row].below[TAU_COST] > 0)
            decoded_warn(reader->decoded,
                         "it has no call paths, so a tree shows no callees; TAU_CALLPATH=1 "
                         "records them");
    }
    return done;
}

static bool is_flat(const struct tau_reader *reader, uint32_t deepest) {
    size_t timers = 0;
    for (size_t row = 1; row < reader->rows.count; row++)
        timers += is_timer_row(&reader->rows.items[row]);
    return deepest == 1 && timers > 1;
}

bool tau_place_rows(struct tau_reader *reader, struct error *error) {
    struct placement placement = {.reader = reader};
    uint32_t deepest = tau_remove_overlap(reader);
    find_junctions(&placement, deepest);
    order_junctions(&placement);
    placement.has_samples = add_up_samples(reader);
    char *sampled = format_string("SAMPLED %s", reader->metric);
    bool done =
        place_measure(&placement, TAU_COST, reader->metric, sampled, error) &&
        (reader->is_repeat || place_measure(&placement, TAU_CALLS, "CALLS", "SAMPLES", error)) &&
        (!is_flat(reader, deepest) || keep_stated_inclusive(reader, error));
    free(sampled);
    free(placement.nodes);
    cct_children_free(&placement.children);
    array_free(&placement.junctions);
    array_free(&placement.stack);
    array_free(&placement.pieces);
    array_free(&placement.callers);
    return done;
}

/* A function's flat row and the call paths that end in it hold the same costs. The flat row is the
 * authority: afterwards the function's rows add up to what that row said. */

/* The paths that end in one function. */
struct ending {
    double own[TAU_MEASURES], below[TAU_MEASURES];
    uint32_t costliest; /* 0 if there are none */
};

/* The context that the flat row of this path's last frame has, which may be the path itself. */
static uint32_t flat_row_of(struct tau_reader *reader, uint32_t path) {
    const struct cct *paths = &reader->paths;
    enum tau_frame_kind kind = reader->rows.items[path].kind;
    uint32_t start = CCT_ROOT;
    if (cct_scope(paths, path)->kind == SCOPE_LINE)
        start = tau_extend_path(reader, start, cct_scope_id(paths, cct_parent(paths, path)), kind);
    return tau_extend_path(reader, start, cct_scope_id(paths, path), kind);
}

static double difference(double whole, double parts) {
    return fabs(whole - parts) > 1e-12 * fabs(whole) ? whole - parts : 0;
}

/* Calls that no path accounts for were made from no timer: the function is a root. */
static void subtract(struct tau_row *flat, const struct ending *ending, struct tau_row *costliest) {
    flat->is_stated = difference(flat->own[TAU_CALLS], ending->own[TAU_CALLS]) > 0;
    for (size_t measure = 0; measure < TAU_MEASURES; measure++) {
        double rest = difference(flat->own[measure], ending->own[measure]);
        bool stays = flat->is_stated && rest > 0;
        flat->own[measure] = stays ? rest : 0;
        flat->below[measure] -= ending->below[measure];
        costliest->own[measure] += stays ? 0 : rest;
    }
}

uint32_t tau_remove_overlap(struct tau_reader *reader) {
    ARRAY(struct ending) endings = {0};
    uint32_t deepest = 0;
    size_t count = reader->rows.count;
    for (uint32_t path = 1; path < count; path++) {
        struct tau_row row = reader->rows.items[path];
        if (!row.is_stated)
            continue;
        if (row.kind == TAU_TIMER)
            deepest = MAX(deepest, row.depth);
        uint32_t flat = flat_row_of(reader, path);
        if (flat == path)
            continue;
        array_extend(&endings, (size_t)flat + 1);
        struct ending *ending = &endings.items[flat];
        for (size_t measure = 0; measure < TAU_MEASURES; measure++) {
            ending->own[measure] += row.own[measure];
            ending->below[measure] += row.below[measure];
        }
        if (!ending->costliest ||
            row.own[TAU_COST] > reader->rows.items[ending->costliest].own[TAU_COST])
            ending->costliest = path;
    }
    struct tau_row *rows = reader->rows.items;
    for (size_t flat = 1; flat < endings.count; flat++) {
        if (endings.items[flat].costliest && rows[flat].is_stated)
            subtract(&rows[flat], &endings.items[flat], &rows[endings.items[flat].costliest]);
    }
    array_free(&endings);
    return deepest;
}
