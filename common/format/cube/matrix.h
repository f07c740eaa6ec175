/* The values of one metric, from N.index and N.data: a row for each of some call paths, with a
 * column for each location. A zeroed matrix is empty. It owns its arrays, and may borrow its values
 * from the archive. */
#ifndef FORMAT_CUBE_MATRIX_H
#define FORMAT_CUBE_MATRIX_H

#include "cct/profile.h"
#include "format/cube/anchor.h"
#include "metric/metric.h"

enum cube_number {
    CUBE_REAL,
    CUBE_SIGNED,
    CUBE_UNSIGNED,
};

struct cube_value_type {
    const char *name;
    enum cube_number number;
    uint8_t width;        /* of the number, which is all of the value unless `size` is more */
    uint8_t size, offset; /* of the value, and of the number in it */
    enum combination combination;
};

/* NULL for a type that is no single number, such as a histogram. */
const struct cube_value_type *cube_value_type_named(const char *name);

struct cube_matrix {
    const struct cube_value_type *type; /* the caller sets these two */
    bool is_inclusive;
    bool is_big_endian;
    ARRAY(uint32_t) nodes; /* by row */
    const uint8_t *values;
    struct buffer inflated;
};

bool cube_matrix_open(struct cube_matrix *matrix, const struct cube_anchor *anchor,
                      struct bytes index, struct bytes data, struct error *error);
void cube_matrix_free(struct cube_matrix *matrix);

/* What is known of one call path while a column is read. */
struct cube_cell {
    double stored, children;
};

/* Gives the profile the own costs in a location's column. `cells` has one for each node, all zero
 * before and afterwards. False if a value is not a sound number. */
bool cube_matrix_add_column(const struct cube_matrix *matrix, const struct cube_anchor *anchor,
                            size_t location, uint32_t metric, struct cube_cell *cells,
                            struct profile *profile);

#endif
