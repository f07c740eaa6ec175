/* Folded stacks: the frames from the outermost on, joined by ';', then a space and an integer. */
#include "base/number.h"
#include "base/text.h"
#include "export/costs.h"
#include "export/export.h"

/* The walk keeps the current stack as text, so a line costs no more than copying it. */
struct folder {
    struct stack_costs costs;
    struct output *output;
    struct buffer path;
};

/* The format has no quoting. flamegraph.pl takes a last word that is a number for a second count,
 * and other readers take a line that starts with # for a comment.
 */
static void add_name(struct buffer *path, const char *name) {
    size_t start = path->count;
    if (start == 0 && name[0] == '#')
        buffer_add_u8(path, '_');
    buffer_add_printable(path, name);
    for (size_t i = start; i < path->count; i++) {
        if (path->items[i] == ';')
            path->items[i] = ':';
    }
    char *text = buffer_text(path) + start;
    char *blank = strrchr(text, ' ');
    if (blank && blank[1 + strspn(blank + 1, "0123456789.")] == '\0')
        *blank = '_';
}

static bool write_line(struct folder *folder, uint32_t stack, struct bytes path,
                       struct error *error) {
    int64_t cost = stack_costs_take(&folder->costs, stack, 0);
    if (cost == 0)
        return true;
    struct buffer *pending = &folder->output->pending;
    buffer_add(pending, path.data, path.size);
    buffer_add_text(pending, cost < 0 ? " -" : " ");
    buffer_add_decimal(pending, (uint64_t)llabs(cost));
    buffer_add_u8(pending, '\n');
    return output_drain(folder->output, error);
}

/* The row after this one in a walk from the top, or 0. */
static uint32_t next_stack(const struct view *stacks, struct cct_children children, uint32_t row) {
    if (children.first[row])
        return children.first[row];
    while (row && !children.next[row])
        row = stacks->rows.items[row].parent;
    return children.next[row];
}

static bool write_lines(struct folder *folder, struct error *error) {
    const struct view *stacks = &folder->costs.stacks;
    struct cct_children children = view_children(stacks);
    size_t *lengths = allocate(stacks->rows.count, sizeof *lengths); /* of each stack's path */
    bool done = true;
    for (uint32_t row = children.first[0]; done && row; row = next_stack(stacks, children, row)) {
        struct place stack = view_place(stacks, row);
        folder->path.count = lengths[stack.parent];
        if (stack.parent)
            buffer_add_u8(&folder->path, ';');
        add_name(&folder->path, stack_name(&stack));
        lengths[row] = folder->path.count;
        done = write_line(folder, row, buffer_bytes(&folder->path), error);
    }
    free(lengths);
    cct_children_free(&children);
    return done;
}

/* The file has no place for its unit. */
static void tell_unit(const struct stack_costs *costs) {
    const struct integer_column *column = &costs->columns.items[0];
    const char *name = metrics_get(costs->metrics, column->metric)->name;
    if (column->exponent != (column->is_time ? NANOSECOND_EXPONENT : 0))
        message_warning("the numbers are '%s' in units of 1e%d%s", name, column->exponent,
                        column->is_time ? " seconds" : "");
    else
        message_note("the numbers are '%s'%s", name, column->is_time ? " in nanoseconds" : "");
}

bool export_folded(const struct run *run, const char *metric, struct output *output,
                   struct error *error) {
    struct folder folder = {.output = output};
    bool done =
        stack_costs_make(&folder.costs, run, metric, (struct stack_costs_options){0}, error);
    if (done)
        tell_unit(&folder.costs);
    done = done && write_lines(&folder, error);
    stack_costs_free(&folder.costs);
    array_free(&folder.path);
    return done;
}
