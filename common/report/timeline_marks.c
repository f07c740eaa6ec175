#include "report/timeline_marks.h"

#include "report/printer.h"

#include <math.h>

char timeline_activity_letter(unsigned activity) {
    static const char letters[BUILT_IN_ACTIVITIES] = {
        [ACTIVITY_COMPUTE] = '#', [ACTIVITY_MPI] = 'M', [ACTIVITY_GPU] = 'G',
        [ACTIVITY_OPENMP] = 'o',  [ACTIVITY_IO] = 'I',  [ACTIVITY_MEMORY] = 'a',
        [ACTIVITY_WAITING] = '.'};
    if (activity < BUILT_IN_ACTIVITIES)
        return letters[activity];
    return "123456789+"[MIN(activity - BUILT_IN_ACTIVITIES, 9)];
}

/* The least of 1, 2 and 5 times a power of ten that is no less than `least`. */
static double round_step(double least, unsigned *decimals) {
    double exponent = floor(log10(least));
    double leading = least / pow(10, exponent);
    double factor = leading <= 1 ? 1 : leading <= 2 ? 2 : 5;
    if (leading > 5) {
        factor = 1;
        exponent++;
    }
    *decimals = (unsigned)fmin(fmax(-exponent, 0), 9);
    return factor * pow(10, exponent);
}

void timeline_add_axis(struct buffer *line, const struct timeline *timeline, size_t distance) {
    size_t columns = timeline->request.columns;
    double width = (timeline->to - timeline->from) / (double)columns;
    unsigned decimals;
    double step = round_step(width * (double)distance, &decimals);
    size_t start = line->count;
    struct buffer label = {0};
    for (uint64_t tick = (uint64_t)ceil(timeline->from / step - 1e-6);; tick++) {
        double time = (double)tick * step;
        size_t column = (size_t)fmax((time - timeline->from) / width + 1e-6, 0);
        label.count = 0;
        buffer_add_u8(&label, '|');
        buffer_add_rounded(&label, time, decimals);
        if (column + label.count > columns)
            break;
        if (start + column < line->count)
            continue;
        size_t blanks = start + column - line->count;
        memset(buffer_claim(line, blanks), ' ', blanks);
        buffer_add(line, label.items, label.count);
    }
    array_free(&label);
}
