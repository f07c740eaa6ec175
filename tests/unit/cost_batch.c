/* A batch has, bit for bit, the costs that its profiles get one by one. */
#include "check.h"

#include "metric/cost_batch.h"
#include "metric/propagation.h"

enum {
    CONTEXTS = 300,
    METRICS = 3,
};

static double expected[CONTEXTS][METRICS][CELL_LISTS][BATCH_MOST_PROFILES];

static uint32_t random_below(uint32_t end) {
    static uint64_t state;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 33) % end;
}

static void grow_tree(struct cct *tree) {
    const struct scope kinds[] = {{.kind = SCOPE_FUNCTION, .relation = RELATION_CALLED},
                                  {.kind = SCOPE_FUNCTION, .relation = RELATION_INLINED},
                                  {.kind = SCOPE_LOOP, .relation = RELATION_ENCLOSED},
                                  {.kind = SCOPE_LINE, .relation = RELATION_ENCLOSED}};
    for (uint32_t id = 1; id < CONTEXTS; id++) {
        uint32_t parent = random_below(2) ? id - 1 : random_below(id);
        cct_append(tree, parent, scopes_add(tree->scopes, kinds[random_below(LENGTH(kinds))]));
    }
}

/* The costs cancel now and then, and their sums depend on the order. */
static void add_profile(struct cost_batch *batch, const struct cct *tree,
                        const struct metrics *metrics, size_t value_count) {
    const double costs[] = {0.1, -0.1, 0.7, 1e9 / 3, 0};
    struct profile profile = {0};
    struct propagation propagation = {0};
    for (size_t i = 0; i < value_count; i++) {
        struct value value = {random_below(CONTEXTS), .cost = costs[random_below(LENGTH(costs))]};
        value.metric = random_below(METRICS);
        array_push(&profile.values, value);
        array_push(&batch->raw.values, value);
    }
    propagation_run(&propagation, tree, metrics, &profile);
    for (size_t i = 0; i < propagation.cells.count; i++) {
        struct cell cell = propagation.cells.items[i];
        const double scopes[] = {cell.point, cell.function, cell.exclusive, cell.inclusive};
        for (size_t scope = 0; scope < CELL_LISTS; scope++)
            expected[cell.context][cell.metric][scope][batch->profile_count] = scopes[scope];
    }
    cost_batch_end_profile(batch);
    propagation_free(&propagation);
    profile_free(&profile);
}

/* Leaves the expected costs zero. */
static void check_list(struct cost_list list, double *costs) {
    for (size_t i = 0; i < list.count; i++) {
        CHECK(i == 0 || list.profiles[i - 1] < list.profiles[i]);
        CHECK(costs[list.profiles[i]] != 0);
        CHECK(cost_list_bits(list, i) == bits_of_double(costs[list.profiles[i]]));
        costs[list.profiles[i]] = 0;
    }
}

static void check_cells(const struct cost_batch *batch, const uint32_t *ids) {
    uint32_t next_key = 0;
    for (size_t i = 0; i < batch->cells.count; i++) {
        const struct batch_cell *cell = cost_batch_cell(batch, i);
        CHECK(cell->context * METRICS + cell->metric >= next_key);
        next_key = cell->context * METRICS + cell->metric + 1;
        for (size_t scope = 0; scope < CELL_LISTS; scope++) {
            if (cell->lists[scope])
                check_list(cost_list_at(batch->lists.items + cell->lists[scope]),
                           expected[ids[cell->context]][cell->metric][scope]);
        }
    }
    for (size_t i = 0; i < sizeof expected / sizeof(double); i++)
        CHECK(((const double *)expected)[i] == 0);
}

int main(void) {
    static struct scopes scopes;
    static struct cct tree;
    static struct metrics metrics;
    static struct cost_batch batch;
    const char *const names[METRICS] = {"a", "b", "c"};
    const size_t sizes[] = {BATCH_MOST_PROFILES, 1, 70};
    uint32_t ids[CONTEXTS];
    struct error error;
    scopes_init(&scopes);
    cct_init(&tree, &scopes);
    grow_tree(&tree);
    for (size_t i = 0; i < METRICS; i++)
        CHECK(metrics_add(&metrics, &(struct metric){.name = names[i], .period = 1}, ids, &error));
    for (uint32_t context = 0; context < CONTEXTS; context++)
        ids[context] = context == 1 ? CONTEXTS - 1 : context == CONTEXTS - 1 ? 1 : context;

    for (size_t i = 0; i < 2 * LENGTH(sizes); i++) {
        cost_batch_clear(&batch);
        while (batch.profile_count < sizes[i / 2])
            add_profile(&batch, &tree, &metrics, i % 2 ? 500 : random_below(8));
        cost_batch_propagate(&batch, &tree, &metrics, ids);
        cost_batch_order(&batch);
        check_cells(&batch, ids);
    }
    return 0;
}
