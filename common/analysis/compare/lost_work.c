#include "analysis/compare/lost_work.h"

#include "base/message.h"

/* Parts of the model's work. A faster build seldom saves more than the first, and seldom saves the
 * second by dropping whole functions. */
static const double MUCH_OF_ALL = 0.75;
static const double MUCH_OF_MISSING_ROWS = 0.25;

static double work_of_missing_rows(const struct work_check *check) {
    double work = 0;
    for (uint32_t row = 1; check->shares_rows && row < check->model->cells.count; row++) {
        if (series_cost(check->checked, row, SUMMARY_INCLUSIVE, 1).cost.mean == 0)
            work += series_cost(check->model, row, SUMMARY_EXCLUSIVE, check->model_divisor).work;
    }
    return work;
}

bool warn_of_lost_work(const struct work_check *check) {
    if (!metric_is_thread_time(&check->model->metric) && check->model->is_exact)
        return false; /* a count of bytes or calls may well fall to nothing */
    double all = series_cost(check->model, 0, SUMMARY_INCLUSIVE, check->model_divisor).work;
    double lost = all - check->checked->least_work / check->checked_divisor;
    if (all <= 0 || !metric_has_shares(&check->model->metric) ||
        (lost < MUCH_OF_ALL * all &&
         fmin(lost, work_of_missing_rows(check)) < MUCH_OF_MISSING_ROWS * all))
        return false;
    message_warning("%s lacks %.0f%% of the work of %s; did it run to its end?",
                    check->checked->label_of_least, 100 * lost / all, check->model->label);
    return true;
}
