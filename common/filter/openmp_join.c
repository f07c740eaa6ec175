#include "filter/openmp_join.h"

#include "cct/profile.h"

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
    uint32_t metric, entrance;
    double cost;
    uint32_t next_of_process, next_of_region;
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
    uint64_t key = process_key(profile_string(profile, PROFILE_RUN),
                               profile_string(profile, PROFILE_HOST), profile->pid, profile->rank);
    return id_map_number(&join->processes, key, NULL);
}

/* Finds or adds the cost of an entrance, among those of the profile at hand. */
static uint32_t find_cost(struct openmp_join *join, uint32_t process, uint32_t entrance,
                          uint32_t metric) {
    uint32_t *number = id_map_place(&join->cost_of_key, id_map_key(entrance, metric));
    if (*number)
        return *number;
    array_extend(&join->costs, 1);
    array_extend(&join->first_of_process, (size_t)process + 1);
    uint32_t *first = &join->first_of_process.items[process];
    array_push(&join->costs, (struct entrance_cost){metric, entrance, .next_of_process = *first});
    *first = (uint32_t)join->costs.count - 1;
    *number = *first;
    return *number;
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
    uint32_t last = 0; /* the cost that was charged last */
    id_map_clear(&join->cost_of_key);
    for (size_t i = 0; i < profile->values.count; i++) {
        const struct value *value = &profile->values.items[i];
        struct region_link link = join->links.items[value->context];
        is_worker |= link.is_on_worker;
        if (!link.region || link.is_on_worker || value->cost <= 0 ||
            !metric_adds_up(metrics_get(metrics, value->metric)))
            continue;
        for (uint32_t at = link.region; at; at = outer_entrance(join, tree, at)) {
            /* Neighbouring values mostly lie in one region. */
            if (!last || join->costs.items[last].entrance != at ||
                join->costs.items[last].metric != value->metric)
                last = find_cost(join, process, at, value->metric);
            join->costs.items[last].cost += value->cost;
        }
    }
    return is_worker;
}

/* Links a process's costs by region, or with `is_linked` false, forgets those lists. */
static void link_regions(struct openmp_join *join, const struct cct *tree, uint32_t process,
                         uint32_t *first_of_region, bool is_linked) {
    array_extend(&join->first_of_process, (size_t)process + 1);
    for (uint32_t number = join->first_of_process.items[process]; number;) {
        struct entrance_cost *cost = &join->costs.items[number];
        uint32_t *first = &first_of_region[cct_scope_id(tree, cost->entrance)];
        cost->next_of_region = *first;
        *first = is_linked ? number : 0;
        number = cost->next_of_process;
    }
}

static void sum_over_processes(struct openmp_join *join, const struct cct *tree) {
    size_t count = join->costs.count;
    id_map_clear(&join->cost_of_key);
    for (size_t i = 1; i < count; i++) {
        struct entrance_cost part = join->costs.items[i];
        uint32_t sum = find_cost(join, ALL_PROCESSES, part.entrance, part.metric);
        join->costs.items[sum].cost += part.cost;
    }
    join->first_here = allocate(tree->scopes->list.count, sizeof(uint32_t));
    join->first_anywhere = allocate(tree->scopes->list.count, sizeof(uint32_t));
    link_regions(join, tree, ALL_PROCESSES, join->first_anywhere, true);
}

/* The metric's own costs say best how to share it out, but another metric's will do. */
static void choose_entrances(struct openmp_join *join, uint32_t function, uint32_t metric) {
    const struct entrance_cost *costs = join->costs.items;
    uint32_t first = join->first_here[function];
    if (!first)
        first = join->first_anywhere[function];
    uint32_t best = UINT32_MAX;
    for (uint32_t at = first; at && best != metric; at = costs[at].next_of_region)
        best = costs[at].metric == metric ? metric : MIN(best, costs[at].metric);
    join->chosen.count = 0;
    join->chosen_total = 0;
    for (uint32_t at = first; at; at = costs[at].next_of_region) {
        if (costs[at].metric == best) {
            array_push(&join->chosen, costs[at]);
            join->chosen_total += costs[at].cost;
        }
    }
}

/* The context that lies below an entrance as a worker's context lies below its region. */
static uint32_t find_copy(struct openmp_join *join, struct cct *tree, uint32_t entrance,
                          uint32_t context) {
    uint32_t region = join->links.items[context].region;
    uint32_t *copy = id_map_place(&join->copies, id_map_key(entrance, context));
    if (*copy)
        return *copy;
    for (uint32_t at = context; at != region; at = cct_parent(tree, at))
        array_push(&join->pending, cct_scope_id(tree, at));
    *copy = entrance;
    while (join->pending.count)
        *copy = cct_child(tree, *copy, join->pending.items[--join->pending.count]);
    return *copy;
}

static inline uint32_t copy_below(struct openmp_join *join, struct cct *tree, uint32_t entrance,
                                  uint32_t context) {
    struct context_copy *last = &join->last_copies.items[context];
    if (last->entrance != entrance)
        *last = (struct context_copy){entrance, find_copy(join, tree, entrance, context)};
    return last->context;
}

static uint32_t costliest_entrance(const struct openmp_join *join) {
    const struct entrance_cost *costliest = &join->chosen.items[0];
    for (size_t i = 1; i < join->chosen.count; i++) {
        if (join->chosen.items[i].cost > costliest->cost)
            costliest = &join->chosen.items[i];
    }
    return costliest->entrance;
}

/* The shares add up to the value, and those of a count stay whole. */
static void share_out(struct openmp_join *join, struct cct *tree, struct value value) {
    if (join->chosen.count == 1 && value.cost != 0) {
        value.context = copy_below(join, tree, join->chosen.items[0].entrance, value.context);
        array_push(&join->moved.values, value);
        return;
    }
    bool is_whole = value.cost == floor(value.cost);
    double weight = 0;
    double given = 0;
    for (size_t i = 0; i < join->chosen.count; i++) {
        const struct entrance_cost *at = &join->chosen.items[i];
        weight += at->cost;
        double due = value.cost * (weight / join->chosen_total);
        if (is_whole)
            due = rint(due);
        if (due != given)
            profile_add_cost(&join->moved, copy_below(join, tree, at->entrance, value.context),
                             value.metric, due - given);
        given = due;
    }
}

static bool move_values(struct openmp_join *join, struct cct *tree, const struct metrics *metrics,
                        struct profile *profile) {
    struct value chosen_for = {0}; /* a region and a metric */
    bool has_moved = false;
    join->moved.values.count = 0;
    for (size_t i = 0; i < profile->values.count; i++) {
        struct value value = profile->values.items[i];
        struct region_link link = join->links.items[value.context];
        if (link.is_on_worker &&
            (link.region != chosen_for.context || value.metric != chosen_for.metric)) {
            choose_entrances(join, cct_scope_id(tree, link.region), value.metric);
            chosen_for = (struct value){.context = link.region, .metric = value.metric};
        }
        bool moves = link.is_on_worker && join->chosen.count > 0;
        has_moved |= moves;
        if (moves && metric_adds_up(metrics_get(metrics, value.metric))) {
            share_out(join, tree, value);
            continue;
        }
        if (moves)
            value.context = copy_below(join, tree, costliest_entrance(join), value.context);
        array_push(&join->moved.values, value);
    }
    struct profile before = *profile;
    profile->values = join->moved.values;
    join->moved.values = before.values;
    return has_moved;
}

static void move_links(struct openmp_join *join, struct cct *tree, struct profile *profile) {
    for (size_t i = 0; i < profile->trace_links.count; i++) {
        uint32_t *context = &profile->trace_links.items[i].context;
        struct region_link link = join->links.items[*context];
        if (!link.is_on_worker)
            continue;
        choose_entrances(join, cct_scope_id(tree, link.region), 0);
        if (join->chosen.count)
            *context = copy_below(join, tree, costliest_entrance(join), *context);
    }
}

bool openmp_join_apply(struct openmp_join *join, struct cct *tree, const struct metrics *metrics,
                       uint32_t process, struct profile *profile) {
    if (!join->first_anywhere)
        sum_over_processes(join, tree);
    array_extend(&join->last_copies, join->links.count);
    link_regions(join, tree, process, join->first_here, true);
    move_links(join, tree, profile);
    bool has_moved = move_values(join, tree, metrics, profile);
    link_regions(join, tree, process, join->first_here, false);
    return has_moved;
}

void openmp_join_free(struct openmp_join *join) {
    array_free(&join->links);
    array_free(&join->costs);
    id_map_free(&join->processes);
    array_free(&join->first_of_process);
    id_map_free(&join->cost_of_key);
    free(join->first_here);
    free(join->first_anywhere);
    array_free(&join->chosen);
    id_map_free(&join->copies);
    array_free(&join->last_copies);
    array_free(&join->pending);
    profile_free(&join->moved);
}
