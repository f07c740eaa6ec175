#include "format/experiment/write/thread_costs.h"

#include "format/experiment/statement.h"

void element_map_init(struct element_map *map, const struct xml_columns *columns,
                      const struct elements *elements) {
    size_t contexts = cct_size(&columns->index->dataset->tree);
    *map = (struct element_map){columns, elements, allocate(contexts, sizeof *map->first),
                                allocate(elements->count, sizeof *map->next)};
    for (uint32_t i = 1; i < elements->count; i++) {
        uint32_t *first = &map->first[elements->items[i].context];
        map->next[i] = *first;
        *first = i;
    }
}

void element_map_free(struct element_map *map) {
    free(map->first);
    free(map->next);
}

static inline void add(struct element_costs *list, uint32_t element, const struct cell *cell,
                       double inclusive, double exclusive) {
    array_push(list, (struct element_cost){element, cell->metric, {inclusive, exclusive}});
}

/* A raw column has the cost once: on the S, or on the frame if it stays there. */
static bool shows_own_cost(const struct element *element, bool stays_on_frame, bool is_raw) {
    if (stays_on_frame)
        return is_raw && element->share == SHARE_WHOLE;
    return is_raw ? element->kind == ELEMENT_STATEMENT : element->share == SHARE_OWN;
}

static void add_own(struct element_costs *list, const struct element_map *map,
                    const struct cell *cell, bool is_raw) {
    const struct profile_index *index = map->columns->index;
    bool stays_on_frame = cost_stays_on_frame(index, cell->context, cell->metric);
    uint32_t context = xml_statement_context(&index->dataset->tree, cell->context);
    for (uint32_t i = map->first[context]; i; i = map->next[i]) {
        if (!shows_own_cost(&map->elements->items[i], stays_on_frame, is_raw))
            continue;
        add(list, i, cell, cell->point, cell->point);
        if (is_raw)
            break;
    }
}

static void add_propagated(struct element_costs *list, const struct element_map *map,
                           const struct cell *cell) {
    if (cell->context == CCT_ROOT)
        add(list, 0, cell, cell->inclusive, 0);
    for (uint32_t i = map->first[cell->context]; i; i = map->next[i]) {
        enum share share = map->elements->items[i].share;
        if (share != SHARE_OWN)
            add(list, i, cell, cell->inclusive, share == SHARE_WHOLE ? cell->exclusive : 0);
    }
}

static void swap(struct element_costs *one, struct element_costs *other) {
    struct element_costs held = *one;
    *one = *other;
    *other = held;
}

/* A radix sort, so stable. */
static void sort_by_element(struct element_costs *list, struct element_costs *spare,
                            size_t element_count) {
    enum {
        BITS = 10,
        MASK = (1 << BITS) - 1
    };
    array_reserve(spare, list->count);
    spare->count = list->count;
    for (unsigned shift = 0; element_count >> shift; shift += BITS) {
        size_t starts[MASK + 2] = {0};
        for (size_t i = 0; i < list->count; i++)
            starts[(list->items[i].element >> shift & MASK) + 1]++;
        for (size_t digit = 0; digit < MASK; digit++)
            starts[digit + 1] += starts[digit];
        for (size_t i = 0; i < list->count; i++)
            spare->items[starts[list->items[i].element >> shift & MASK]++] = list->items[i];
        swap(list, spare);
    }
}

/* Appends the formula metrics of the element whose costs end the list, from `start` on. */
static void add_derived(struct thread_costs *costs, const struct derived_metrics *derived,
                        size_t start) {
    struct element_costs *list = &costs->list;
    size_t end = list->count;
    for (size_t i = 0; i < derived->list.count; i++)
        array_push(list, (struct element_cost){.element = list->items[start].element,
                                               .metric = derived->list.items[i].metric});
    for (size_t part = 0; part < SUMMARY_PARTS; part++) {
        for (size_t i = start; i < end; i++)
            costs->operands.items[list->items[i].metric] = list->items[i].parts[part];
        for (size_t i = 0; i < derived->list.count; i++) {
            double result;
            if (formula_evaluate(&derived->list.items[i].formula, costs->operands.items, &result))
                list->items[end + i].parts[part] = result;
        }
    }
    for (size_t i = start; i < end; i++)
        costs->operands.items[list->items[i].metric] = 0;
}

/* Adds up the instructions of each line. */
static void finish(struct thread_costs *costs, const struct derived_metrics *derived) {
    swap(&costs->list, &costs->spare);
    struct element_costs *list = &costs->list;
    const struct element_costs *sorted = &costs->spare;
    list->count = 0;
    for (size_t i = 0, start = 0; i < sorted->count; i++) {
        const struct element_cost *cost = &sorted->items[i];
        if (list->count > start && array_last(list).metric == cost->metric) {
            for (size_t part = 0; part < SUMMARY_PARTS; part++)
                array_last(list).parts[part] += cost->parts[part];
        } else {
            array_push(list, *cost);
        }
        if (i + 1 < sorted->count && cost[1].element == cost->element)
            continue;
        if (derived->list.count)
            add_derived(costs, derived, start);
        start = list->count;
    }
}

bool thread_costs_find(struct thread_costs *costs, const struct element_map *map, size_t profile,
                       bool for_columns, struct error *error) {
    const struct profile_index *index = map->columns->index;
    const struct dataset *dataset = index->dataset;
    if (!profile_index_load_values(index, &index->profiles.items[profile], &costs->profile, error))
        return false;
    propagation_run(&costs->propagation, &dataset->tree, &dataset->metrics, &costs->profile);
    costs->list.count = 0;
    for (size_t i = 0; i < costs->propagation.cells.count; i++) {
        const struct cell *cell = &costs->propagation.cells.items[i];
        bool is_raw = for_columns && xml_columns_are_raw(map->columns, cell->metric);
        if (cell->point != 0)
            add_own(&costs->list, map, cell, is_raw);
        if (!is_raw)
            add_propagated(&costs->list, map, cell);
    }
    sort_by_element(&costs->list, &costs->spare, map->elements->count);
    array_extend(&costs->operands, metrics_count(&dataset->metrics));
    finish(costs, &map->columns->derived);
    return true;
}

void thread_costs_free(struct thread_costs *costs) {
    array_free(&costs->list);
    array_free(&costs->spare);
    profile_free(&costs->profile);
    propagation_free(&costs->propagation);
    array_free(&costs->operands);
}

bool thread_costs_gather(struct element_costs *all, const struct element_map *map,
                         struct error *error) {
    const struct xml_columns *columns = map->columns;
    struct thread_costs costs = {0};
    /* By metric: one more than the position of its column in the latest profile to have one. */
    uint32_t *ends = allocate(metrics_count(&columns->index->dataset->metrics) + 1, sizeof *ends);
    bool done = true;
    for (size_t profile = 0; done && profile + 1 < columns->thread_starts.count; profile++) {
        const size_t *range = &columns->thread_starts.items[profile];
        for (size_t i = range[0]; i < range[1]; i++)
            ends[columns->threads.items[i].metric] = (uint32_t)i + 1;
        done = thread_costs_find(&costs, map, profile, true, error);
        for (size_t i = 0; done && i < costs.list.count; i++) {
            struct element_cost cost = costs.list.items[i];
            if (ends[cost.metric] <= range[0])
                continue;
            cost.metric = ends[cost.metric] - 1;
            array_push(all, cost);
        }
    }
    sort_by_element(all, &costs.spare, map->elements->count);
    thread_costs_free(&costs);
    free(ends);
    return done;
}
