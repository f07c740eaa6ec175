#include "analysis/visits.h"

struct visits visits_list(const struct cct *tree, const bool *has_own_cost) {
    struct walk_step *steps = cct_preorder(tree, has_own_cost);
    struct visits visits = {allocate(steps[0].end, sizeof *visits.items), steps[0].end};
    for (size_t i = 0; i < visits.count; i++) {
        uint32_t context = steps[i].context;
        bool has_cost = !has_own_cost || has_own_cost[context];
        visits.items[i] = (struct visit){context, steps[i].end, has_cost};
    }
    free(steps);
    return visits;
}
