#include "format/cube/matrix.h"

#include "format/cube/archive.h"

#include <math.h>
#include <strings.h>

#define INDEX_MAGIC "CUBEX.INDEX"
#define DATA_MAGIC "CUBEX.DATA"
#define COMPRESSED_MAGIC "ZCUBEX.DATA"

/* What a subtraction may leave of equal sums, as a share of them. */
#define ROUNDING 1e-12

enum {
    INDEX_SPARSE = 1, /* it lists the rows */
    INDEX_DENSE = 3,  /* there is one for each node */
};

/* A counter that ran backwards leaves an unsigned 64-bit number just below 2^64, so those are read
 * as signed. TAU_ATOMIC is a count, the least and greatest value, the sum, and the squares. */
static const struct cube_value_type value_types[] = {
    {"DOUBLE", CUBE_REAL, 8, 8, 0, COMBINED_SUM},
    {"FLOAT", CUBE_REAL, 8, 8, 0, COMBINED_SUM},
    {"MINDOUBLE", CUBE_REAL, 8, 8, 0, COMBINED_LEAST},
    {"MAXDOUBLE", CUBE_REAL, 8, 8, 0, COMBINED_GREATEST},
    {"TAU_ATOMIC", CUBE_REAL, 8, 36, 20, COMBINED_SUM},
    {"INTEGER", CUBE_SIGNED, 8, 8, 0, COMBINED_SUM},
    {"INT64", CUBE_SIGNED, 8, 8, 0, COMBINED_SUM},
    {"UINT64", CUBE_SIGNED, 8, 8, 0, COMBINED_SUM},
    {"INT32", CUBE_SIGNED, 4, 4, 0, COMBINED_SUM},
    {"UINT32", CUBE_UNSIGNED, 4, 4, 0, COMBINED_SUM},
    {"INT16", CUBE_SIGNED, 2, 2, 0, COMBINED_SUM},
    {"UINT16", CUBE_UNSIGNED, 2, 2, 0, COMBINED_SUM},
    {"INT8", CUBE_SIGNED, 1, 1, 0, COMBINED_SUM},
    {"UINT8", CUBE_UNSIGNED, 1, 1, 0, COMBINED_SUM},
};

const struct cube_value_type *cube_value_type_named(const char *name) {
    for (size_t i = 0; i < LENGTH(value_types); i++) {
        if (strcasecmp(value_types[i].name, name) == 0)
            return &value_types[i];
    }
    return NULL;
}

static uint32_t take_u32(const struct cube_matrix *matrix, struct cursor *cursor) {
    return matrix->is_big_endian ? cursor_be32(cursor) : cursor_le32(cursor);
}

static uint64_t take_u64(const struct cube_matrix *matrix, struct cursor *cursor) {
    return matrix->is_big_endian ? cursor_be64(cursor) : cursor_le64(cursor);
}

static bool take_magic(struct cursor *cursor, const char *magic) {
    return bytes_are(cursor_take(cursor, strlen(magic), 1), magic);
}

/* An index names nodes by their positions in a walk. For an exclusive metric that is preorder. For
 * an inclusive one the nodes are met in preorder too, and each then numbers all its children. The
 * caller frees the nodes, which are by position. */
static uint32_t *walk_nodes(const struct cube_anchor *anchor, bool is_inclusive) {
    const struct cube_node *nodes = anchor->nodes.items;
    uint32_t *walk = allocate(anchor->nodes.count, sizeof *walk);
    /* A node's number of children, and once it has been met, the position of the next one. */
    uint32_t *children = allocate(anchor->nodes.count, sizeof *children);
    for (size_t node = 0; is_inclusive && node < anchor->nodes.count; node++) {
        if (nodes[node].parent != CUBE_NO_PARENT)
            children[nodes[node].parent]++;
    }
    uint32_t next = 0;
    for (uint32_t node = 0; node < anchor->nodes.count; node++) {
        if (is_inclusive && nodes[node].parent != CUBE_NO_PARENT)
            walk[children[nodes[node].parent]++] = node;
        else
            walk[next++] = node;
        uint32_t child_count = children[node];
        children[node] = next;
        next += child_count;
    }
    free(children);
    return walk;
}

static bool read_rows(struct cube_matrix *matrix, const struct cube_anchor *anchor,
                      struct cursor *index, uint8_t format) {
    size_t node_count = anchor->nodes.count;
    uint32_t *walk = walk_nodes(anchor, matrix->is_inclusive);
    bool *is_taken = allocate(node_count, sizeof *is_taken);
    size_t count = format == INDEX_SPARSE ? take_u32(matrix, index) : node_count;
    for (size_t row = 0; row < count; row++) {
        size_t position = format == INDEX_SPARSE ? take_u32(matrix, index) : row;
        if (position >= node_count || is_taken[position])
            break;
        is_taken[position] = true;
        array_push(&matrix->nodes, walk[position]);
    }
    free(is_taken);
    free(walk);
    return matrix->nodes.count == count && !index->overrun && cursor_left(index) == 0;
}

static bool read_index(struct cube_matrix *matrix, const struct cube_anchor *anchor,
                       struct bytes bytes) {
    struct cursor index = cursor_over(bytes);
    if (!take_magic(&index, INDEX_MAGIC))
        return false;
    uint32_t one = cursor_le32(&index);
    matrix->is_big_endian = one != 1;
    cursor_le16(&index); /* the version */
    uint8_t format = cursor_u8(&index);
    return (one == 1 || __builtin_bswap32(one) == 1) &&
           (format == INDEX_SPARSE || format == INDEX_DENSE) &&
           read_rows(matrix, anchor, &index, format);
}

/* A table has three numbers for each row, of which the last is the size of its zlib stream. */
static bool inflate_rows(struct cube_matrix *matrix, struct cursor *data, struct error *error) {
    struct cursor table =
        cursor_over(cursor_take(data, take_u64(matrix, data), 3 * sizeof(uint64_t)));
    while (cursor_left(&table)) {
        cursor_take(&table, 2, sizeof(uint64_t));
        struct bytes row = cursor_take(data, take_u64(matrix, &table), 1);
        if (row.size && !cube_inflate(row, &matrix->inflated, error))
            return false;
    }
    *data = cursor_over(buffer_bytes(&matrix->inflated));
    return true;
}

bool cube_matrix_open(struct cube_matrix *matrix, const struct cube_anchor *anchor,
                      struct bytes index, struct bytes data, struct error *error) {
    if (!read_index(matrix, anchor, index))
        return fail(error, "its index is missing or damaged");
    struct cursor values = cursor_over(data);
    bool is_compressed = bytes_start_with(data, COMPRESSED_MAGIC);
    if (!take_magic(&values, is_compressed ? COMPRESSED_MAGIC : DATA_MAGIC))
        return fail(error, "its data is missing or damaged");
    if (is_compressed && !inflate_rows(matrix, &values, error))
        return false;
    matrix->values =
        cursor_take(&values, matrix->nodes.count, anchor->locations.count * matrix->type->size)
            .data;
    /* Scalasca 2.2 may write one row that its index does not list. */
    size_t spare = cursor_left(&values);
    if (values.overrun || (spare && spare != anchor->locations.count * matrix->type->size))
        return fail(error, "damaged: its data is not the size of %zu call paths on %zu threads",
                    matrix->nodes.count, anchor->locations.count);
    return true;
}

void cube_matrix_free(struct cube_matrix *matrix) {
    array_free(&matrix->nodes);
    array_free(&matrix->inflated);
}

static inline double load_number(const struct cube_matrix *matrix, const uint8_t *at) {
    const struct cube_value_type *type = matrix->type;
    uint64_t bits = 0;
    if (type->width == sizeof bits) {
        bits = matrix->is_big_endian ? load_be64(at) : load_le64(at);
        return type->number == CUBE_REAL ? double_of_bits(bits) : (double)(int64_t)bits;
    }
    for (size_t i = 0; i < type->width; i++)
        bits = bits << 8 | at[matrix->is_big_endian ? i : type->width - 1 - i];
    double range = ldexp(1, 8 * type->width);
    bool is_negative = type->number == CUBE_SIGNED && (double)bits >= range / 2;
    return is_negative ? (double)bits - range : (double)bits;
}

/* A node without a value has no cost of its own, and passes that of its children on. */
static void subtract_children(const struct cube_matrix *matrix, const struct cube_anchor *anchor,
                              uint32_t metric, struct cube_cell *cells, struct profile *profile) {
    double rounding = matrix->type->number == CUBE_REAL ? ROUNDING : 0;
    for (size_t position = anchor->nodes.count; position-- > 0;) {
        struct cube_node node = anchor->nodes.items[position];
        struct cube_cell cell = cells[position];
        double inclusive = cell.stored != 0 ? cell.stored : cell.children;
        cells[position] = (struct cube_cell){0};
        if (node.parent != CUBE_NO_PARENT)
            cells[node.parent].children += inclusive;
        if (!isfinite(inclusive) || fabs(inclusive - cell.children) > rounding * fabs(inclusive))
            profile_add_cost(profile, node.context, metric, inclusive - cell.children);
    }
}

/* The extremes of a path that was never visited are 0 or the greatest double, and are left out. */
bool cube_matrix_add_column(const struct cube_matrix *matrix, const struct cube_anchor *anchor,
                            size_t location, uint32_t metric, struct cube_cell *cells,
                            struct profile *profile) {
    const struct cube_value_type *type = matrix->type;
    bool adds_up = type->combination == COMBINED_SUM;
    bool is_propagated = adds_up && matrix->is_inclusive;
    size_t first = profile->values.count;
    for (size_t row = 0; row < matrix->nodes.count; row++) {
        size_t offset = (row * anchor->locations.count + location) * type->size + type->offset;
        double value = load_number(matrix, matrix->values + offset);
        uint32_t node = matrix->nodes.items[row];
        if (is_propagated)
            cells[node].stored = value;
        else if (value != 0 && (adds_up || cost_is_valid(value)))
            profile_add_cost(profile, anchor->nodes.items[node].context, metric, value);
    }
    if (is_propagated)
        subtract_children(matrix, anchor, metric, cells, profile);
    for (size_t i = first; i < profile->values.count; i++) {
        if (!cost_is_valid(profile->values.items[i].cost))
            return false;
    }
    return true;
}
