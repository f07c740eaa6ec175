#include "analysis/hot_path.h"

struct step {
    size_t position;
    double loss; /* what the path loses below it */
};

static int compare_losses(const void *left, const void *right) {
    const struct step *a = left;
    const struct step *b = right;
    return a->loss != b->loss ? COMPARE(b->loss, a->loss) : COMPARE(a->position, b->position);
}

/* The ends of paths come first, and so do their starts if there are several. */
static double loss_at(const struct finding *frames, size_t count, size_t position) {
    bool has_several = frames[count - 1].place.depth + 1 < count;
    if (position + 1 == count || frames[position + 1].place.depth == 0 ||
        (has_several && frames[position].place.depth == 0))
        return INFINITY;
    return fabs(frames[position].inclusive.sum - frames[position + 1].inclusive.sum);
}

void hot_path_thin(struct findings *path, size_t kept) {
    struct finding *frames = path->list.items;
    size_t count = path->list.count;
    if (kept >= count)
        return;
    path->left_out += count - kept;
    struct step *steps = allocate(count, sizeof *steps);
    bool *is_kept = allocate(count, sizeof *is_kept);
    for (size_t i = 0; i < count; i++)
        steps[i] = (struct step){i, loss_at(frames, count, i)};
    qsort(steps, count, sizeof *steps, compare_losses);
    for (size_t i = 0; i < kept; i++)
        is_kept[steps[i].position] = true;
    path->list.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_kept[i])
            frames[path->list.count++] = frames[i];
    }
    free(steps);
    free(is_kept);
}
