/* The costs of single profiles on the elements, for *.metric-db and for a column per thread. Each
 * struct owns its arrays and borrows the rest. */
#ifndef FORMAT_EXPERIMENT_WRITE_THREAD_COSTS_H
#define FORMAT_EXPERIMENT_WRITE_THREAD_COSTS_H

#include "format/experiment/write/elements.h"
#include "format/experiment/write/xml_columns.h"

/* The elements that show each context. */
struct element_map {
    const struct xml_columns *columns;
    const struct elements *elements;
    uint32_t *first; /* by context: an element; 0 ends a list, so the root is in none */
    uint32_t *next;  /* by element */
};

void element_map_init(struct element_map *map, const struct xml_columns *columns,
                      const struct elements *elements);
void element_map_free(struct element_map *map);

struct element_cost {
    uint32_t element, metric;
    double parts[SUMMARY_PARTS];
};

struct element_costs {
    struct element_cost *items;
    size_t count, capacity;
};

/* Serves one thread of the process for any number of profiles. A zeroed one is ready. */
struct thread_costs {
    struct element_costs list; /* the result, by rising element, formula metrics included */

    struct element_costs spare;
    struct profile profile;
    struct propagation propagation;
    ARRAY(double) operands;
};

/* With `for_columns`, gives only own costs of the metrics whose columns are raw. */
bool thread_costs_find(struct thread_costs *costs, const struct element_map *map, size_t profile,
                       bool for_columns, struct error *error);
void thread_costs_free(struct thread_costs *costs);

/* For the columns per thread: the costs of all profiles by rising element, each with its position
 * in columns->threads in place of its metric. The caller frees them. */
bool thread_costs_gather(struct element_costs *all, const struct element_map *map,
                         struct error *error);

#endif
