#include "analysis/row_mix.h"

#include "base/id_map.h"

enum {
    WIDTHS = 11, /* by their logarithms */
    LEAST_KNOWN_PERCENT = 75,
    LEAST_ARITHMETIC_PERCENT = 2,
    LEAST_REMARKED_PERCENT = 25,
    MOST_SET_UP = 4, /* times the cost of a loop's vectors */
};

const struct row_mix unknown_mix = {NAN, NAN, NAN, .division_percent = NAN, NAN, NAN};

struct known_mix {
    struct block_mix mix;
    bool is_valid;
    uint32_t loop; /* its number among the loops with copies, from 1; or 0 */
};

/* Parses each text once. */
struct mix_table {
    const struct metric_costs *costs;
    struct id_map numbers; /* by module and text */
    ARRAY(struct known_mix) mixes;
    struct id_map loop_numbers;     /* by module and address */
    ARRAY(struct copy_costs) loops; /* by number */
};

struct copy_costs {
    const char *name;
    double of[LOOP_COPIES];
    double greatest;
    uint32_t context;
};

/* Sums of cost, and of the parts of it that fall to each kind of instruction. */
struct mix_weights {
    double own, known; /* the cost of its own instructions, and of those with a mix */
    double scalar, vector[WIDTHS], integer[WIDTHS];
    double of_arithmetic, of_copies[LOOP_COPIES]; /* blocks with floating point; the slow ones */
    double at[SLOW_OPERATIONS], calls;
};

bool costs_have_mixes(const struct metric_costs *costs) {
    if (costs->metric == NO_METRIC)
        return false;
    const struct metric *metric = metric_costs_lead(costs);
    const char *name = metric_name_in_group(metric);
    bool counts_progress =
        strcasestr(name, "cycles") || strcasestr(name, "instructions") || strstr(name, "PAPI_TOT_");
    if (!metric_is_thread_time(metric) &&
        !(metric_is_cost(metric) && counts_progress && !strcasestr(name, "stall") &&
          !strcasestr(name, "branch")))
        return false;
    const struct scopes *scopes = costs->tree->scopes;
    for (uint32_t id = 1; id < scopes->list.count; id++) {
        if (scope_mix(scopes_get(scopes, id)))
            return true;
    }
    return false;
}

/* NULL if the cell is no cost of the leading metric at an instruction with a mix. */
static const struct known_mix *mix_of_cell(struct mix_table *table,
                                           const struct context_cost *cell) {
    const struct cct *tree = table->costs->tree;
    if (cell->metric != table->costs->metric || !(cell->point > 0))
        return NULL;
    const struct scope *scope = cct_scope(tree, cell->context);
    uint32_t text = scope_mix(scope);
    if (!text)
        return NULL;
    bool is_new;
    uint32_t number = id_map_number(&table->numbers, id_map_key(scope->module, text), &is_new);
    if (is_new) {
        struct known_mix known = {0};
        known.is_valid = block_mix_parse(&known.mix, cct_name(tree, text));
        if (known.is_valid && known.mix.copy)
            known.loop =
                id_map_number(&table->loop_numbers,
                              id_map_key(scope->module, (uint32_t)known.mix.original), NULL);
        array_extend(&table->loops, (size_t)known.loop + 1);
        table->loops.items[known.loop].name = known.mix.loop;
        array_push(&table->mixes, known);
    }
    const struct known_mix *known = &table->mixes.items[number - 1];
    return known->is_valid ? known : NULL;
}

static void mix_table_init(struct mix_table *table, const struct metric_costs *costs) {
    *table = (struct mix_table){.costs = costs};
    for (size_t i = 0; i < costs->sums.count; i++) {
        const struct context_cost *cell = &costs->sums.items[i];
        const struct known_mix *known = mix_of_cell(table, cell);
        if (!known || !known->loop)
            continue;
        struct copy_costs *loop = &table->loops.items[known->loop];
        loop->of[known->mix.copy] += cell->point;
        if (cell->point > loop->greatest) {
            loop->greatest = cell->point;
            loop->context = cell->context;
        }
    }
}

static void mix_table_free(struct mix_table *table) {
    id_map_free(&table->numbers);
    array_free(&table->mixes);
    id_map_free(&table->loop_numbers);
    array_free(&table->loops);
}

/* COPY_NONE if the loop's vectors outweigh its slow copy, and are not dwarfed by their set-up. */
static enum loop_copy slow_copy_of(const struct copy_costs *loop) {
    enum loop_copy slow =
        loop->of[COPY_ORDERED_SUM] > loop->of[COPY_SCALAR] ? COPY_ORDERED_SUM : COPY_SCALAR;
    if (loop->of[slow] > loop->of[COPY_VECTOR])
        return slow;
    return loop->of[COPY_SET_UP] > MOST_SET_UP * loop->of[COPY_VECTOR] ? COPY_SET_UP : COPY_NONE;
}

struct slow_loops slow_loops_find(const struct metric_costs *costs) {
    struct slow_loops slow = {0};
    if (!costs_have_mixes(costs))
        return slow;
    struct mix_table table;
    mix_table_init(&table, costs);
    struct names names = {0};
    struct id_map numbers = {0};
    for (size_t i = 1; i < table.loops.count; i++) {
        const struct copy_costs *loop = &table.loops.items[i];
        enum loop_copy copy = slow_copy_of(loop);
        if (!copy)
            continue;
        /* A loop that was inlined in several places is one; a library's, in each user's function.
         */
        uint32_t user = run_function(costs->run, own_code_frame(&costs->run->own, loop->context));
        size_t number =
            id_map_number(&numbers, id_map_key(names_add(&names, loop->name), user), NULL);
        if (!slow.items || number > slow.count)
            array_push(&slow, (struct slow_loop){loop->name, copy, .context = loop->context});
        slow.items[number - 1].cost += loop->of[copy];
    }
    names_free(&names);
    id_map_free(&numbers);
    mix_table_free(&table);
    return slow;
}

static void weigh_block(struct mix_weights *weights, const struct mix_table *table,
                        const struct known_mix *known, double cost) {
    weights->own += cost;
    if (!known)
        return;
    const struct block_mix *mix = &known->mix;
    double each = mix->instructions ? cost / mix->instructions : 0;
    int width = mix->bits ? MIN(__builtin_ctz(mix->bits), WIDTHS - 1) : 0;
    weights->known += cost;
    weights->at[mix->at] += cost;
    weights->scalar += each * mix->scalar;
    weights->vector[width] += each * mix->vector;
    weights->integer[width] += each * mix->integer;
    if (mix->scalar || mix->vector)
        weights->of_arithmetic += cost;
    if (known->loop && mix->copy == slow_copy_of(&table->loops.items[known->loop]))
        weights->of_copies[mix->copy] += cost;
}

static double add_widths(const double weights[WIDTHS], int *commonest) {
    double sum = 0;
    *commonest = 0;
    for (int width = 0; width < WIDTHS; width++) {
        sum += weights[width];
        *commonest = weights[width] > weights[*commonest] ? width : *commonest;
    }
    return sum;
}

static struct row_mix judge(const struct mix_weights *weights, double inclusive) {
    struct row_mix mix = unknown_mix;
    if (!(percent_of(weights->known, weights->own) >= LEAST_KNOWN_PERCENT))
        return mix;
    mix.cost = weights->known;
    int width;
    int integer_width;
    double vector = add_widths(weights->vector, &width);
    double integer = add_widths(weights->integer, &integer_width);
    double floating = vector + weights->scalar;
    mix.vector_percent = percent_of(vector, floating);
    mix.arithmetic_percent = percent_of(floating, weights->known);
    mix.is_integer = integer > 2 * floating &&
                     percent_of(integer, weights->known) >= 2 * LEAST_ARITHMETIC_PERCENT;
    if (mix.is_integer || vector > 0) {
        unsigned bits = 1U << (mix.is_integer ? integer_width : width);
        mix.is_scalable = bits == BITS_SCALABLE;
        mix.vector_bits = mix.is_scalable ? NAN : (double)bits;
    }
    for (enum loop_copy copy = 0; copy < LOOP_COPIES; copy++) {
        double whole = copy == COPY_SET_UP ? weights->known : weights->of_arithmetic;
        if (2 * weights->of_copies[copy] > whole)
            mix.slow_copy = copy;
    }
    inclusive = fmax(inclusive, weights->own);
    mix.division_percent = percent_of(weights->at[SLOW_DIVISION], inclusive);
    mix.gather_percent = percent_of(weights->at[SLOW_GATHER], inclusive);
    /* Without call paths, a loop seems to call nothing. A recursive call leads back to its own. */
    if (weights->calls > 0)
        mix.call_percent = percent_of(fmin(weights->calls, inclusive - weights->own), inclusive);
    return mix;
}

/* A loop's instructions include those that were inlined into it, which no loop's row owns. */
static uint32_t row_of_code(const struct metric_costs *costs, const struct view *view,
                            uint32_t context) {
    while (context != CCT_ROOT && !view->contexts[context].owner &&
           cct_scope(costs->tree, context)->relation != RELATION_CALLED)
        context = cct_parent(costs->tree, context);
    return view->contexts[context].owner;
}

/* `positions` gives the weights of each row, from 1; row 0 has the first. */
static void weigh_cell(struct mix_weights *weights, const uint32_t *positions,
                       struct mix_table *table, const struct view *view,
                       const struct context_cost *cell) {
    const struct metric_costs *costs = table->costs;
    /* Only a page fault or an interrupt leads from a loop straight into the kernel. */
    uint32_t scope = cct_scope_id(costs->tree, cell->context);
    if (cct_scope(costs->tree, cell->context)->relation == RELATION_CALLED &&
        cell->context != CCT_ROOT && !costs->run->activities.of_scope.items[scope].is_kernel) {
        uint32_t caller = row_of_code(costs, view, cct_parent(costs->tree, cell->context));
        if (positions[caller] && view->rows.items[caller].is_loop &&
            view->contexts[cell->context].owner != caller)
            weights[positions[caller] - 1].calls += cell->inclusive;
    }
    if (!(cell->point > 0))
        return;
    const struct known_mix *known = mix_of_cell(table, cell);
    uint32_t row = row_of_code(costs, view, cell->context);
    unsigned activity = activity_of(&costs->run->activities, cell->context);
    if (row && positions[row])
        weigh_block(&weights[positions[row] - 1], table, known, cell->point);
    if (activity_is_computation(activity))
        weigh_block(&weights[0], table, known, cell->point);
}

struct row_mix *row_mixes_find(const struct metric_costs *costs, const struct view *view,
                               const struct row_sums *sums, const uint32_t *rows, size_t count) {
    struct mix_table table;
    mix_table_init(&table, costs);
    struct mix_weights *weights = allocate(count, sizeof *weights);
    uint32_t *positions = allocate(view->rows.count, sizeof *positions);
    for (uint32_t i = 0; i < count; i++)
        positions[rows ? rows[i] : i] = i + 1;
    for (size_t i = 0; i < costs->sums.count; i++) {
        if (costs->sums.items[i].metric == costs->metric)
            weigh_cell(weights, positions, &table, view, &costs->sums.items[i]);
    }
    memset(weights[0].integer, 0, sizeof weights[0].integer); /* its width is of floating point */
    struct row_mix *mixes = allocate(count, sizeof *mixes);
    for (uint32_t i = 0; i < count; i++)
        mixes[i] = judge(&weights[i],
                         row_sums_get(sums, rows ? rows[i] : i, costs->metric, SUMMARY_INCLUSIVE));
    free(positions);
    free(weights);
    mix_table_free(&table);
    return mixes;
}

static bool has_arithmetic(const struct row_mix *mix) {
    return mix->arithmetic_percent >= LEAST_ARITHMETIC_PERCENT;
}

bool row_mix_add_summary(struct buffer *line, const struct row_mix *mix) {
    if (!has_arithmetic(mix))
        return false;
    buffer_printf(line, "Vectors: %.0f%% of the floating-point time", mix->vector_percent);
    if (mix->vector_percent <= 0.5)
        return true;
    if (mix->is_scalable)
        buffer_add_text(line, ", mostly SVE");
    else
        buffer_printf(line, ", mostly of %.0f bits", mix->vector_bits);
    return true;
}

void row_mix_add_vectors(struct buffer *text, const struct row_mix *mix) {
    if (mix->is_integer)
        buffer_add_text(text, "int");
    else if (has_arithmetic(mix))
        buffer_printf(text, "%.0f%%", mix->vector_percent);
    else
        return;
    if (!mix->is_integer && mix->vector_percent <= 0.5)
        return;
    if (mix->is_scalable)
        buffer_add_text(text, " SVE");
    else
        buffer_printf(text, " %.0fb", mix->vector_bits);
}

static double share_in_vectors(const struct row_mix *mix) {
    return mix->is_integer ? 100 : has_arithmetic(mix) ? mix->vector_percent : 0;
}

static void add_side(struct buffer *text, const struct row_mix *mix) {
    size_t start = text->count;
    row_mix_add_vectors(text, mix);
    if (text->count == start)
        buffer_add_text(text, "none");
}

void row_mix_add_change(struct buffer *text, const struct row_mix *before,
                        const struct row_mix *after) {
    double old = share_in_vectors(before);
    double new = share_in_vectors(after);
    bool has_other_width =
        old > 50 && new > 50 &&
        (before->vector_bits < after->vector_bits || before->vector_bits > after->vector_bits ||
         before->is_scalable != after->is_scalable);
    if (before->cost == 0 || after->cost == 0 ||
        (fabs(new - old) < LEAST_REMARKED_PERCENT && !has_other_width))
        return;
    add_side(text, before);
    buffer_add_text(text, " -> ");
    add_side(text, after);
}

const char *row_mix_kind(const struct row_mix *mix) {
    static const char *const kinds[LOOP_COPIES] = {[COPY_SCALAR] = "scalar copy",
                                                   [COPY_ORDERED_SUM] = "ordered sum",
                                                   [COPY_SET_UP] = "short trips"};
    if (mix->slow_copy)
        return kinds[mix->slow_copy];
    return mix->is_integer ? "integer" : mix->is_scalable ? "SVE" : "";
}

void row_mix_add_remark(struct buffer *text, const struct row_mix *mix) {
    const struct {
        double percent;
        const char *name;
    } parts[] = {{mix->division_percent, "division"},
                 {mix->gather_percent, "gather"},
                 {mix->call_percent, "calls"}};
    size_t greatest = 0;
    for (size_t i = 1; i < LENGTH(parts); i++)
        greatest = parts[i].percent > parts[greatest].percent ? i : greatest;
    if (mix->slow_copy)
        buffer_add_text(text, row_mix_kind(mix));
    else if (parts[greatest].percent >= LEAST_REMARKED_PERCENT)
        buffer_printf(text, "%.0f%% %s", parts[greatest].percent, parts[greatest].name);
}
