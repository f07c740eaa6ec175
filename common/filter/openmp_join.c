#include "filter/openmp_join.h"

#include <math.h>

enum {
    ALL_PROCESSES = 0
};

/* The region that a context lies in: the context of the function that the runtime called. */
struct region_link {
    uint32_t region; /* or 0; the innermost entrance, or the outermost region of a worker */
    bool is_on_worker;
};

/* What the threads of a process spent at or below an entrance. */
struct entrance_cost {
    uint32_t process, function; /* the scope of the region's function */
    uint32_t metric, entrance;
    double cost;
};

/* Consecutive ones of the sorted costs. */
struct entrance_span {
    const struct entrance_cost *first, *end;
    double total;
};

static uint32_t outer_entrance(const struct openmp_join *join, const struct cct *tree,
                               uint32_t entrance) {
    return join->links.items[cct_parent(tree, entrance)].region;
}

static struct region_link link_of(const struct openmp_join *join, const struct cct *tree,
                                  const struct activities *activities, uint32_t context) {
    uint32_t parent = cct_parent(tree, context);
    struct context_activity caller = activities->of_context.items[parent];
    struct region_link above = join->links.items[parent];
    bool leaves_runtime =
        caller.is_in_openmp && !activities->of_context.items[context].is_in_openmp;
    if (!leaves_runtime || above.is_on_worker)
        return above;
    /* A task that runs within another of its kind is no further entrance. */
    for (uint32_t outer = above.region; outer; outer = outer_entrance(join, tree, outer)) {
        if (cct_scope_id(tree, outer) == cct_scope_id(tree, context))
            return above;
    }
    return (struct region_link){context, !caller.is_in_program};
}

uint32_t openmp_join_process(struct openmp_join *join, const struct profile *profile) {
    uint64_t key = profile->pid << 32 ^ profile->rank;
    key = hash_bytes(bytes_of_string(profile_string(profile, PROFILE_RUN)), key);
    key = hash_bytes(bytes_of_string(profile_string(profile, PROFILE_HOST)), key);
    return id_map_number(&join->processes, key, NULL);
}

static void charge_entrance(struct openmp_join *join, struct entrance_cost part) {
    uint32_t *number =
        id_map_place(&join->cost_of_key, (uint64_t)part.entrance << 32 | part.metric);
    if (*number) {
        join->costs.items[*number - 1].cost += part.cost;
    } else {
        array_push(&join->costs, part);
        *number = (uint32_t)join->costs.count;
    }
}

bool openmp_join_observe(struct openmp_join *join, const struct cct *tree,
                         const struct activities *activities, const struct metrics *metrics,
                         const struct profile *profile) {
    array_extend(&join->links, 1);
    for (uint32_t context = (uint32_t)join->links.count; context < cct_size(tree); context++) {
        struct region_link link = link_of(join, tree, activities, context);
        array_push(&join->links, link);
        join->has_regions |= link.region != 0;
    }
    if (!join->has_regions)
        return false;
    uint32_t process = openmp_join_process(join, profile);
    bool is_worker = false;
    id_map_clear(&join->cost_of_key);
    for (size_t i = 0; i < profile->values.count; i++) {
        const struct value *value = &profile->values.items[i];
        struct region_link link = join->links.items[value->context];
        is_worker |= link.is_on_worker;
        if (!link.region || link.is_on_worker || value->cost <= 0 ||
            !metric_adds_up(metrics_get(metrics, value->metric)))
            continue;
        for (uint32_t at = link.region; at; at = outer_entrance(join, tree, at))
            charge_entrance(join, (struct entrance_cost){process, cct_scope_id(tree, at),
                                                         value->metric, at, value->cost});
    }
    return is_worker;
}

static int compare_regions(const struct entrance_cost *a, const struct entrance_cost *b) {
    if (a->process != b->process)
        return COMPARE(a->process, b->process);
    if (a->function != b->function)
        return COMPARE(a->function, b->function);
    return COMPARE(a->metric, b->metric);
}

static int compare_entrances(const void *left, const void *right) {
    const struct entrance_cost *a = left;
    const struct entrance_cost *b = right;
    int order = compare_regions(a, b);
    return order ? order : COMPARE(a->entrance, b->entrance);
}

/* Adds the sums over all processes, and brings each region's entrances together. */
static void sort_costs(struct openmp_join *join) {
    size_t count = join->costs.count;
    id_map_clear(&join->cost_of_key);
    for (size_t i = 0; i < count; i++) {
        struct entrance_cost part = join->costs.items[i];
        part.process = ALL_PROCESSES;
        charge_entrance(join, part);
    }
    array_reserve(&join->costs, 1);
    array_sort(&join->costs, compare_entrances);
    join->is_sorted = true;
}

/* The entrances of the first metric from `wanted.metric` on that the process has for a region. */
static struct entrance_span span_from(const struct openmp_join *join, struct entrance_cost wanted) {
    const struct entrance_cost *first = join->costs.items;
    const struct entrance_cost *last = first + join->costs.count;
    for (const struct entrance_cost *high = last; first < high;) {
        const struct entrance_cost *middle = first + (high - first) / 2;
        if (compare_regions(middle, &wanted) < 0)
            first = middle + 1;
        else
            high = middle;
    }
    struct entrance_span span = {first, first, 0};
    if (first == last || first->process != wanted.process || first->function != wanted.function)
        return span;
    for (; span.end < last && compare_regions(span.end, first) == 0; span.end++)
        span.total += span.end->cost;
    return span;
}

/* The metric's own costs say best how to share it out, but any metric's will do. */
static struct entrance_span find_entrances(const struct openmp_join *join, uint32_t process,
                                           uint32_t function, uint32_t metric) {
    struct entrance_cost wanted = {.process = process, .function = function, .metric = metric};
    struct entrance_span span = span_from(join, wanted);
    if (span.total > 0 && span.first->metric == metric)
        return span;
    wanted.metric = 0;
    span = span_from(join, wanted);
    if (span.total > 0)
        return span;
    wanted.process = ALL_PROCESSES;
    return span_from(join, wanted);
}

/* The context that lies below an entrance as a worker's context lies below its region. */
static uint32_t copy_below(struct openmp_join *join, struct cct *tree, uint32_t entrance,
                           uint32_t context) {
    uint32_t region = join->links.items[context].region;
    uint32_t *copy = id_map_place(&join->copies, (uint64_t)entrance << 32 | context);
    if (*copy)
        return *copy;
    for (uint32_t at = context; at != region; at = cct_parent(tree, at))
        array_push(&join->pending, cct_scope_id(tree, at));
    *copy = entrance;
    while (join->pending.count)
        *copy = cct_child(tree, *copy, join->pending.items[--join->pending.count]);
    return *copy;
}

static uint32_t costliest_entrance(struct entrance_span span) {
    const struct entrance_cost *costliest = span.first;
    for (const struct entrance_cost *other = span.first; other < span.end; other++) {
        if (other->cost > costliest->cost)
            costliest = other;
    }
    return costliest->entrance;
}

/* The shares add up to the value, and those of a count stay whole. */
static void share_out(struct openmp_join *join, struct cct *tree, struct entrance_span span,
                      struct value value) {
    bool is_whole = value.cost == floor(value.cost);
    double weight = 0;
    double given = 0;
    for (const struct entrance_cost *at = span.first; at < span.end; at++) {
        weight += at->cost;
        double due = value.cost * (weight / span.total);
        if (is_whole)
            due = rint(due);
        if (due != given)
            profile_add_cost(&join->moved, copy_below(join, tree, at->entrance, value.context),
                             value.metric, due - given);
        given = due;
    }
}

static bool move_values(struct openmp_join *join, struct cct *tree, const struct metrics *metrics,
                        uint32_t process, struct profile *profile) {
    struct entrance_span span = {0};
    struct value spanned = {0}; /* the region and the metric that `span` is for */
    bool has_moved = false;
    join->moved.values.count = 0;
    for (size_t i = 0; i < profile->values.count; i++) {
        struct value value = profile->values.items[i];
        struct region_link link = join->links.items[value.context];
        if (link.is_on_worker &&
            (link.region != spanned.context || value.metric != spanned.metric)) {
            span = find_entrances(join, process, cct_scope_id(tree, link.region), value.metric);
            spanned = (struct value){.context = link.region, .metric = value.metric};
        }
        bool moves = link.is_on_worker && span.total > 0;
        has_moved |= moves;
        if (moves && metric_adds_up(metrics_get(metrics, value.metric))) {
            share_out(join, tree, span, value);
            continue;
        }
        if (moves)
            value.context = copy_below(join, tree, costliest_entrance(span), value.context);
        array_push(&join->moved.values, value);
    }
    profile->values.count = 0;
    array_extend(&profile->values, join->moved.values.count);
    if (profile->values.count)
        memcpy(profile->values.items, join->moved.values.items,
               profile->values.count * sizeof(struct value));
    return has_moved;
}

bool openmp_join_apply(struct openmp_join *join, struct cct *tree, const struct metrics *metrics,
                       uint32_t process, struct profile *profile) {
    if (!join->is_sorted)
        sort_costs(join);
    for (size_t i = 0; i < profile->trace_links.count; i++) {
        uint32_t *context = &profile->trace_links.items[i].context;
        struct region_link link = join->links.items[*context];
        if (!link.is_on_worker)
            continue;
        struct entrance_span span =
            find_entrances(join, process, cct_scope_id(tree, link.region), 0);
        if (span.total > 0)
            *context = copy_below(join, tree, costliest_entrance(span), *context);
    }
    return move_values(join, tree, metrics, process, profile);
}

void openmp_join_free(struct openmp_join *join) {
    array_free(&join->links);
    array_free(&join->costs);
    id_map_free(&join->processes);
    id_map_free(&join->cost_of_key);
    id_map_free(&join->copies);
    array_free(&join->pending);
    profile_free(&join->moved);
}
