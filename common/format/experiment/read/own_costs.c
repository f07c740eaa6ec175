#include "format/experiment/read/own_costs.h"

#include <inttypes.h>
#include <math.h>

/* A figure, and by how much the rounding of the stored values may have changed it. */
struct rounded {
    double value, error;
};

struct element_balance {
    struct rounded below;      /* the inclusive cost of its children */
    struct rounded missing;    /* what they leave of its own inclusive cost */
    struct rounded statements; /* the cost found so far that counts in its exclusive cost */
};

static double load_cost(const struct cost_matrix *matrix, enum summary_part part,
                        uint32_t element) {
    return double_of_bits(load_be64(matrix->parts[part] + element * matrix->stride));
}

static struct rounded round_off(const struct cost_matrix *matrix, double value) {
    const double rounding_of_sums = 1e-11;
    double error = fabs(value) * rounding_of_sums;
    if (matrix->has_six_digits && value != 0)
        error += 0.5 * pow(10, floor(log10(fabs(value))) - 5);
    return (struct rounded){value, error};
}

static void add_to(struct rounded *total, struct rounded part) {
    total->value += part.value;
    total->error += part.error;
}

/* Zero if the two are equal within their errors. */
static struct rounded difference(struct rounded whole, struct rounded part) {
    struct rounded rest = {whole.value - part.value, whole.error + part.error};
    return fabs(rest.value) > rest.error ? rest : (struct rounded){0};
}

static bool fail_at(uint32_t element, const char *problem, struct error *error) {
    return fail(error, "damaged: element %" PRIu32 " %s", element + 1, problem);
}

static bool add_found(struct own_cost_finder *finder, struct own_cost own, struct error *error) {
    if (own.cost != 0)
        array_push(&finder->found, own);
    return cost_is_valid(own.cost) || fail_at(own.element, "has a cost out of range", error);
}

/* A return count has only an exclusive column, and belongs to the called function. */
static bool find_frame_counts(struct own_cost_finder *finder,
                              const struct element_contexts *contexts,
                              const struct cost_matrix *matrix, struct error *error) {
    const struct xml_document *document = contexts->document;
    for (uint32_t i = 1; i < document->elements.count; i++) {
        bool holds_count = matrix->is_raw || contexts->items[i].frame == i;
        double count = holds_count ? load_cost(matrix, SUMMARY_EXCLUSIVE, i) : 0;
        uint32_t frame = i;
        while (count != 0 && frame && document->elements.items[frame].kind != ELEMENT_FRAME)
            frame = document->elements.items[frame].parent;
        if (!add_found(finder, (struct own_cost){frame, PRUNED_PARTS, count}, error))
            return false;
    }
    return true;
}

/* A thread touches few of the elements, and this leaves most of its file unread. */
static void visit_elements(struct own_cost_finder *finder, const struct xml_document *document,
                           const struct cost_matrix *matrix) {
    array_reserve(&finder->visited, document->elements.count);
    array_extend(&finder->balances, document->elements.count);
    finder->visited.count = 0;
    for (uint32_t i = 0; i < document->elements.count;) {
        if (matrix->is_sparse && load_cost(matrix, SUMMARY_INCLUSIVE, i) == 0) {
            i = document->elements.items[i].end;
            continue;
        }
        finder->visited.items[finder->visited.count++] = i;
        finder->balances.items[i++] = (struct element_balance){0};
    }
}

/* Works upwards. Where the children fall short of an element by no more than rounding can explain,
 * their sum stands, as subtracting it would give small costs of either sign. */
static bool balance_elements(struct own_cost_finder *finder, const struct xml_document *document,
                             const struct cost_matrix *matrix, bool *is_pruned,
                             struct error *error) {
    struct element_balance *balances = finder->balances.items;
    for (size_t i = finder->visited.count; i-- > 0;) {
        uint32_t position = finder->visited.items[i];
        const struct stored_element *element = &document->elements.items[position];
        struct element_balance *balance = &balances[position];
        struct rounded cost = round_off(matrix, load_cost(matrix, SUMMARY_INCLUSIVE, position));
        if (!cost_is_valid(cost.value))
            return fail_at(position, "has a cost out of range", error);
        if (element->kind == ELEMENT_STATEMENT || matrix->is_raw) {
            balance->statements = cost;
            if (cost.value != 0)
                array_push(&finder->found, (struct own_cost){position, PRUNED_PARTS, cost.value});
        } else {
            balance->missing = difference(cost, balance->below);
            if (balance->missing.value < 0 && !document->has_negative_values)
                return fail_at(position, "costs less than what lies inside it", error);
            if (balance->missing.value == 0)
                cost = balance->below;
            else
                *is_pruned = true;
        }
        if (position && !element->is_detached)
            add_to(&balances[element->parent].below, cost);
    }
    return true;
}

/* Takes from what an element misses as much as the exclusive cost of `owner` has room for. */
static void claim_statements(struct own_cost_finder *finder, const struct cost_matrix *matrix,
                             uint32_t element, uint32_t owner, enum pruned_part part) {
    struct element_balance *balances = finder->balances.items;
    struct rounded *missing = &balances[element].missing;
    if (missing->value <= 0 || !matrix->parts[SUMMARY_EXCLUSIVE])
        return;
    struct rounded exclusive = round_off(matrix, load_cost(matrix, SUMMARY_EXCLUSIVE, owner));
    struct rounded room = difference(exclusive, balances[owner].statements);
    if (!(room.value > 0))
        return;
    bool takes_all = difference(*missing, room).value <= 0;
    struct rounded claimed = takes_all ? *missing : room;
    missing->value -= claimed.value;
    add_to(&balances[owner].statements, claimed);
    array_push(&finder->found, (struct own_cost){element, part, claimed.value});
}

/* The exclusive cost of a loop, and then that of a frame, tells how much of what is missing lay in
 * its own statements. The rest lay in callees. */
static void divide_missing_costs(struct own_cost_finder *finder,
                                 const struct element_contexts *contexts,
                                 const struct cost_matrix *matrix) {
    const struct stored_element *elements = contexts->document->elements.items;
    struct element_balance *balances = finder->balances.items;
    for (size_t i = finder->visited.count; i-- > 1;) {
        uint32_t position = finder->visited.items[i];
        uint32_t frame = contexts->items[position].frame;
        enum element_kind kind = elements[position].kind;
        if (kind == ELEMENT_LOOP)
            claim_statements(finder, matrix, position, position, PRUNED_STATEMENTS);
        bool counts_in_parent = kind == ELEMENT_STATEMENT || kind == ELEMENT_GUARD;
        uint32_t heir = counts_in_parent ? elements[position].parent : frame;
        if (frame != position)
            add_to(&balances[heir].statements, balances[position].statements);
    }
    for (size_t i = 0; i < finder->visited.count; i++) {
        uint32_t position = finder->visited.items[i];
        enum element_kind kind = elements[position].kind;
        if (kind != ELEMENT_ROOT && kind != ELEMENT_CALL && kind != ELEMENT_INLINE_SITE)
            claim_statements(finder, matrix, position, contexts->items[position].frame,
                             kind == ELEMENT_LOOP ? PRUNED_LOOPS : PRUNED_STATEMENTS);
        double rest = balances[position].missing.value;
        /* A metric without an exclusive column, as hpcprof's idleness, has its cost on frames. */
        enum pruned_part part = matrix->parts[SUMMARY_EXCLUSIVE] ? PRUNED_CALLEES : PRUNED_PARTS;
        if (rest != 0)
            array_push(&finder->found, (struct own_cost){position, part, rest});
    }
}

bool own_costs_find(struct own_cost_finder *finder, const struct element_contexts *contexts,
                    const struct cost_matrix *matrix, struct error *error) {
    finder->found.count = 0;
    if (!matrix->parts[SUMMARY_INCLUSIVE])
        return !matrix->parts[SUMMARY_EXCLUSIVE] ||
               find_frame_counts(finder, contexts, matrix, error);
    bool is_pruned = false;
    visit_elements(finder, contexts->document, matrix);
    if (!balance_elements(finder, contexts->document, matrix, &is_pruned, error))
        return false;
    if (is_pruned)
        divide_missing_costs(finder, contexts, matrix);
    return true;
}

bool own_costs_find_in_columns(struct own_cost_finder *finder,
                               const struct element_contexts *contexts,
                               struct document_column *const parts[SUMMARY_PARTS],
                               struct error *error) {
    const struct xml_document *document = contexts->document;
    struct cost_matrix matrix = {.stride = SUMMARY_PARTS * sizeof(double),
                                 .has_six_digits = !document->has_long_values};
    bool has_values = false;
    for (size_t part = 0; part < SUMMARY_PARTS; part++)
        has_values |= parts[part] && parts[part]->values.count;
    finder->found.count = 0;
    if (!has_values)
        return true;
    finder->matrix.count = 0;
    array_extend(&finder->matrix, document->elements.count * matrix.stride);
    for (size_t part = 0; part < SUMMARY_PARTS; part++) {
        if (!parts[part])
            continue;
        uint8_t *first = finder->matrix.items + part * sizeof(double);
        matrix.parts[part] = first;
        matrix.is_raw |= parts[part]->form == FORM_RAW;
        for (size_t i = 0; i < parts[part]->values.count; i++) {
            const struct stored_value *stored = &parts[part]->values.items[i];
            store_be64(first + stored->element * matrix.stride, bits_of_double(stored->value));
        }
    }
    return own_costs_find(finder, contexts, &matrix, error);
}

double own_costs_total(const struct own_cost_finder *finder) {
    double total = 0;
    for (size_t i = 0; i < finder->found.count; i++)
        total += finder->found.items[i].cost;
    return total;
}

void own_cost_finder_free(struct own_cost_finder *finder) {
    array_free(&finder->found);
    array_free(&finder->visited);
    array_free(&finder->balances);
    array_free(&finder->matrix);
}
