#include "format/experiment/write/elements.h"

#include "format/experiment/statement.h"

#include <math.h>

static struct ordered_rows index_rows(const struct accumulator_table *table, size_t contexts) {
    struct ordered_rows rows = {table, accumulator_table_order(table),
                                allocate(contexts + 1, sizeof(uint32_t))};
    for (size_t row = 0; row < table->rows.count; row++)
        rows.starts[table->rows.items[row].key + 1]++;
    for (size_t context = 0; context < contexts; context++)
        rows.starts[context + 1] += rows.starts[context];
    return rows;
}

static bool lacks_own_cost(const struct element_summaries *costs, uint32_t context) {
    const struct profile_index *index = costs->index;
    return costs->encloses[context] && (index->dataset->stages & STAGE_DROP_PROFILES ||
                                        index->marks.items[context] & CONTEXT_IS_STATEMENT);
}

/* A cost_holder for the statements whose own cost no profile gave. */
static uint32_t statement_without_cost(uint32_t context, const void *argument) {
    const struct element_summaries *costs = argument;
    uint32_t statement = xml_statement_context(&costs->index->dataset->tree, context);
    return lacks_own_cost(costs, statement) ? statement : COST_NOT_WANTED;
}

void element_summaries_init(struct element_summaries *costs, struct profile_index *index) {
    const struct cct *tree = &index->dataset->tree;
    profile_index_follow_tree(index);
    *costs = (struct element_summaries){.index = index,
                                        .encloses = allocate(cct_size(tree), sizeof(bool))};
    bool must_infer = false;
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        if (cct_scope(tree, context)->relation != RELATION_ENCLOSED ||
            xml_statement_context(tree, context) != context)
            continue;
        uint32_t outer = xml_statement_context(tree, cct_parent(tree, context));
        costs->encloses[outer] = true;
        must_infer |= lacks_own_cost(costs, outer);
    }
    if (must_infer)
        summaries_infer_own_costs(&index->dataset->summaries, tree, statement_without_cost, costs,
                                  &index->own_costs);
    costs->summaries = index_rows(&index->dataset->summaries.table, cct_size(tree));
    costs->own = index_rows(&index->own_costs, cct_size(tree));
}

void element_summaries_free(struct element_summaries *costs) {
    free(costs->summaries.rows);
    free(costs->summaries.starts);
    free(costs->own.rows);
    free(costs->own.starts);
    free(costs->encloses);
}

static const struct accumulator *unless_empty(const struct accumulator *accumulator) {
    return accumulator->count || accumulator->sum != 0 ? accumulator : NULL;
}

void element_summaries_get(const struct element_summaries *costs, uint32_t context,
                           enum share share, struct shown_costs *shown) {
    bool is_from_profiles = share == SHARE_OWN && costs->encloses[context];
    const struct ordered_rows *rows = is_from_profiles ? &costs->own : &costs->summaries;
    shown->count = 0;
    for (uint32_t i = rows->starts[context]; i < rows->starts[context + 1]; i++) {
        const struct accumulator *row = accumulator_table_at(rows->table, rows->rows[i]);
        uint32_t metric = rows->table->rows.items[rows->rows[i]].metric;
        const struct accumulator *inclusive = NULL;
        const struct accumulator *exclusive = NULL;
        if (share != SHARE_OWN) {
            inclusive = unless_empty(&row[SUMMARY_INCLUSIVE]);
            exclusive = share == SHARE_WHOLE ? unless_empty(&row[SUMMARY_EXCLUSIVE]) : NULL;
        } else if (!cost_stays_on_frame(costs->index, context, metric)) {
            exclusive = unless_empty(is_from_profiles ? row : &row[SUMMARY_EXCLUSIVE]);
            inclusive = exclusive;
        }
        if (inclusive || exclusive)
            array_push(shown, (struct shown_cost){metric, {inclusive, exclusive}});
    }
}

enum {
    HAS_CHILD = 1 << 0,
    HAS_UNCALLED_CHILD = 1 << 1,
    HAS_SAMPLE = 1 << 2,       /* of a line: it holds an instruction with nothing below */
    HAS_PRUNED_CHILD = 1 << 3, /* whose cost shows only here */
};

struct element_builder {
    const struct element_summaries *costs;
    const struct cct *tree;
    struct elements all;  /* parents before children, in no other order */
    uint8_t *shapes;      /* by context */
    uint32_t *containers; /* by context: the element that its children go into */
    struct shown_costs shown;
};

static void find_shapes(struct element_builder *builder) {
    const struct cct *tree = builder->tree;
    for (uint32_t context = (uint32_t)cct_size(tree) - 1; context != CCT_ROOT; context--) {
        uint8_t *shape = &builder->shapes[cct_parent(tree, context)];
        *shape |= HAS_CHILD;
        if (cct_scope(tree, context)->relation != RELATION_CALLED)
            *shape |= HAS_UNCALLED_CHILD;
        if (!builder->shapes[context] && xml_statement_context(tree, context) != context)
            *shape |= HAS_SAMPLE;
        if (builder->costs->index->marks.items[context] & CONTEXT_IS_PRUNED)
            *shape |= HAS_PRUNED_CHILD;
    }
}

static uint32_t add(struct element_builder *builder, uint32_t parent, enum element_kind kind,
                    uint32_t context, uint32_t place) {
    enum share share = kind == ELEMENT_STATEMENT ? SHARE_OWN : SHARE_WHOLE;
    if (kind == ELEMENT_ROOT || kind == ELEMENT_CALL || kind == ELEMENT_INLINE_SITE)
        share = SHARE_THROUGH;
    array_push(&builder->all,
               (struct element){parent, context, place, (uint8_t)kind, (uint8_t)share});
    return (uint32_t)builder->all.count - 1;
}

static bool has_own_cost(struct element_builder *builder, uint32_t context) {
    element_summaries_get(builder->costs, context, SHARE_OWN, &builder->shown);
    return builder->shown.count > 0;
}

static bool needs_statement(struct element_builder *builder, uint32_t context) {
    uint8_t marks = builder->costs->index->marks.items[context];
    uint8_t shape = builder->shapes[context];
    if (xml_statement_context(builder->tree, context) != context)
        return false;
    return marks & CONTEXT_IS_TRACED || shape & HAS_SAMPLE ||
           (marks & CONTEXT_IS_STATEMENT && !shape) || has_own_cost(builder, context);
}

/* A C shows the inclusive cost of its instruction, so all of that must lie in callees. Otherwise,
 * as where no instruction is known, each callee gets a C of its own. */
static bool is_plain_call(struct element_builder *builder, uint32_t context) {
    return cct_scope(builder->tree, context)->kind == SCOPE_INSTRUCTION &&
           (builder->shapes[context] & ~HAS_PRUNED_CHILD) == HAS_CHILD &&
           !has_own_cost(builder, context);
}

/* Adds the procedure that a context begins, if any, and returns the innermost element. Only frames
 * may stand directly below the root. */
static uint32_t enter_procedure(struct element_builder *builder, uint32_t context) {
    const struct scope *scope = cct_scope(builder->tree, context);
    uint32_t parent = cct_parent(builder->tree, context);
    uint32_t outer = builder->containers[parent];
    if (parent == CCT_ROOT)
        return add(builder, outer, ELEMENT_FRAME, context, context);
    if (scope->relation == RELATION_CALLED) {
        if (builder->all.items[outer].kind != ELEMENT_CALL)
            outer = add(builder, outer, ELEMENT_CALL, context, parent);
        return add(builder, outer, ELEMENT_FRAME, context, context);
    }
    if (!is_procedure_kind(scope->kind))
        return outer;
    if (cct_scope(builder->tree, parent)->kind == SCOPE_LINE)
        outer = add(builder, outer, ELEMENT_INLINE_SITE, context, parent);
    return add(builder, outer, ELEMENT_INLINED, context, context);
}

static void add_context(struct element_builder *builder, uint32_t context) {
    enum scope_kind kind = cct_scope(builder->tree, context)->kind;
    bool is_leaf = builder->shapes[context] == 0;
    if (is_leaf && builder->costs->index->marks.items[context] & CONTEXT_IS_PRUNED)
        return;
    uint32_t inner = enter_procedure(builder, context);
    if (kind == SCOPE_LOOP || kind == SCOPE_GUARD)
        inner = add(builder, inner, kind == SCOPE_LOOP ? ELEMENT_LOOP : ELEMENT_GUARD, context,
                    context);
    if (needs_statement(builder, context))
        add(builder, inner, ELEMENT_STATEMENT, context, context);
    if (is_plain_call(builder, context))
        inner = add(builder, inner, ELEMENT_CALL, context, context);
    builder->containers[context] = inner;
}

static void add_root(struct element_builder *builder) {
    uint32_t root = add(builder, 0, ELEMENT_ROOT, CCT_ROOT, CCT_ROOT);
    if (!has_own_cost(builder, CCT_ROOT))
        return;
    uint32_t frame = add(builder, root, ELEMENT_FRAME, CCT_ROOT, CCT_ROOT);
    builder->all.items[frame].share = SHARE_OWN;
    add(builder, frame, ELEMENT_STATEMENT, CCT_ROOT, CCT_ROOT);
}

/* By metric: the total that pruning measures against, or 0 if the metric has no say. NULL if none
 * has, so that nothing is pruned. */
static double *pruning_totals(const struct dataset *dataset) {
    double *totals = allocate(metrics_count(&dataset->metrics) + 1, sizeof *totals);
    bool has_any = false;
    for (uint32_t id = 0; id < metrics_count(&dataset->metrics); id++) {
        if (metrics_get(&dataset->metrics, id)->visibility != METRIC_HIDDEN)
            totals[id] =
                fabs(summaries_get(&dataset->summaries, CCT_ROOT, id, SUMMARY_INCLUSIVE)->sum);
        has_any |= totals[id] != 0;
    }
    if (has_any)
        return totals;
    free(totals);
    return NULL;
}

/* Whether an element stays even if it has no children. */
static bool stands_alone(struct element_builder *builder, const struct element *element,
                         const double *totals, double percent) {
    const struct profile_index *index = builder->costs->index;
    bool is_wanted = element->kind == ELEMENT_STATEMENT || element->kind == ELEMENT_CALL ||
                     builder->shapes[element->context] & HAS_PRUNED_CHILD;
    bool is_costly = !totals;
    if (element_is_traced(element, index) || (is_wanted && is_costly))
        return true;
    element_summaries_get(builder->costs, element->context, element->share, &builder->shown);
    for (size_t i = 0; i < builder->shown.count; i++) {
        uint32_t metric = builder->shown.items[i].metric;
        const struct accumulator *const *parts = builder->shown.items[i].parts;
        is_wanted |=
            parts[SUMMARY_EXCLUSIVE] && cost_stays_on_frame(index, element->context, metric);
        /* hpcprof's order of operations decides a cost that is exactly at the threshold. */
        is_costly |= totals && totals[metric] != 0 && parts[SUMMARY_INCLUSIVE] &&
                     fabs(parts[SUMMARY_INCLUSIVE]->sum) * 100 / totals[metric] >= percent;
    }
    return is_wanted && is_costly;
}

/* By element: the size of its subtree after pruning, which is 0 if it goes. */
static uint32_t *measure_subtrees(struct element_builder *builder, double percent) {
    double *totals = percent > 0 ? pruning_totals(builder->costs->index->dataset) : NULL;
    uint32_t *sizes = allocate(builder->all.count, sizeof *sizes);
    for (size_t i = builder->all.count - 1; i > 0; i--) {
        const struct element *element = &builder->all.items[i];
        if (!sizes[i] && !stands_alone(builder, element, totals, percent))
            continue;
        sizes[i]++;
        sizes[element->parent] += sizes[i];
    }
    sizes[0]++;
    free(totals);
    return sizes;
}

/* Where an element goes, and how far after it its next statement and its next other child go. */
struct element_slot {
    uint32_t position, statements, others;
};

/* Statements come first among siblings, since Hatchet gives an S the file that it met last. */
static void put_in_order(struct elements *ordered, const struct elements *all,
                         const uint32_t *sizes) {
    struct element_slot *slots = allocate(all->count, sizeof *slots);
    for (size_t i = 1; i < all->count; i++) {
        if (all->items[i].kind == ELEMENT_STATEMENT && sizes[i])
            slots[all->items[i].parent].others++;
    }
    array_extend(ordered, sizes[0]);
    ordered->items[0] = all->items[0];
    for (size_t i = 1; i < all->count; i++) {
        if (!sizes[i])
            continue;
        struct element element = all->items[i];
        struct element_slot *parent = &slots[element.parent];
        uint32_t *taken = element.kind == ELEMENT_STATEMENT ? &parent->statements : &parent->others;
        slots[i].position = parent->position + 1 + *taken;
        *taken += sizes[i];
        element.parent = parent->position;
        ordered->items[slots[i].position] = element;
    }
    free(slots);
}

void elements_build(struct elements *elements, const struct element_summaries *costs,
                    double prune_percent) {
    const struct cct *tree = &costs->index->dataset->tree;
    struct element_builder builder = {.costs = costs,
                                      .tree = tree,
                                      .shapes = allocate(cct_size(tree), sizeof *builder.shapes),
                                      .containers =
                                          allocate(cct_size(tree), sizeof *builder.containers)};
    find_shapes(&builder);
    add_root(&builder);
    for (uint32_t context = 1; context < cct_size(tree); context++)
        add_context(&builder, context);
    free(builder.containers);
    uint32_t *sizes = measure_subtrees(&builder, prune_percent);
    *elements = (struct elements){0};
    put_in_order(elements, &builder.all, sizes);
    free(sizes);
    free(builder.shapes);
    array_free(&builder.all);
    array_free(&builder.shown);
}
