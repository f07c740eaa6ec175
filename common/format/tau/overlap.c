/* A function's flat row and the call paths that end in it hold the same costs. The flat row is the
 * authority: afterwards the function's rows add up to what that row said. */
#include "format/tau/parts.h"

#include <math.h>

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
