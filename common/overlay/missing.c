#include "overlay/missing.h"

#include "base/message.h"

#include <math.h>

void missing_modules_add(struct missing_modules *missing, uint32_t name) {
    array_extend(&missing->numbers, (size_t)name + 1);
    if (missing->numbers.items[name])
        return;
    array_push(&missing->names, name);
    missing->numbers.items[name] = (uint32_t)missing->names.count;
}

void missing_modules_count(struct missing_modules *missing, const struct dataset *dataset,
                           const struct profile *profile) {
    array_extend(&missing->totals, metrics_count(&dataset->metrics));
    for (size_t i = 0; i < profile->values.count; i++) {
        const struct value *value = &profile->values.items[i];
        if (!metric_adds_up(metrics_get(&dataset->metrics, value->metric)))
            continue;
        missing->totals.items[value->metric] += fabs(value->cost);
        uint32_t name =
            missing->names.count ? cct_scope(&dataset->tree, value->context)->module : 0;
        if (name >= missing->numbers.count || !missing->numbers.items[name])
            continue;
        uint64_t key = id_map_key(missing->numbers.items[name], value->metric);
        uint32_t number = id_map_number(&missing->positions, key, NULL);
        array_extend(&missing->costs, number);
        missing->costs.items[number - 1] += fabs(value->cost);
    }
}

struct holding {
    double cost, share;
    uint32_t metric;
};

void missing_modules_warn(const struct missing_modules *missing, const struct dataset *dataset) {
    struct holding *greatest = allocate(missing->names.count, sizeof *greatest);
    for (size_t i = 0; i < missing->positions.entries.count; i++) {
        const struct id_map_entry *entry = &missing->positions.entries.items[i];
        struct holding holding = {missing->costs.items[entry->id - 1],
                                  .metric = (uint32_t)entry->key};
        holding.share = holding.cost > 0 ? holding.cost / missing->totals.items[holding.metric] : 0;
        if (holding.share > greatest[(entry->key >> 32) - 1].share)
            greatest[(entry->key >> 32) - 1] = holding;
    }
    for (size_t i = 0; i < missing->names.count; i++) {
        char *held = greatest[i].share > 0
                         ? format_string("%g of %s, or %.3g%%", greatest[i].cost,
                                         metrics_get(&dataset->metrics, greatest[i].metric)->name,
                                         100 * greatest[i].share)
                         : copy_string("calls but no cost of its own");
        message_warning("%s is missing, and holds %s; if it has moved, give -R OLD=NEW",
                        cct_name(&dataset->tree, missing->names.items[i]), held);
        free(held);
    }
    free(greatest);
}

void missing_modules_free(struct missing_modules *missing) {
    array_free(&missing->names);
    array_free(&missing->numbers);
    id_map_free(&missing->positions);
    array_free(&missing->costs);
    array_free(&missing->totals);
}
