/* One pass over the ranks finds, for each cost of the sheets, the rank that has most of it, and
 * fills the bins. */
#include "analysis/timeline/blame_sweep.h"
#include "base/workers.h"
#include "export/html/bins.h"
#include "export/html/parts.h"

enum {
    PEAK_BYTES = 16,
    NAME_BYTES = 16, /* of a rank */
};

struct rank_pass {
    const struct sheet *sheets;
    struct tally_plan plans[SHEETS];
    struct peak *peaks[SHEETS]; /* one for each of the sheet's sums */
    struct binning bins;
};

static bool tally_rank(void *shared, void *slot, size_t set, struct error *error) {
    struct rank_pass *pass = shared;
    struct columns *columns = pass->sheets->columns;
    struct tally *tallies = slot;
    if (!tally_thread_set(tallies, pass->plans, &columns->sets, set, error))
        return false;
    for (size_t sheet = 0; sheet < SHEETS; sheet++) {
        if (sheet > 0)
            tally_same_set(&tallies[sheet], &pass->plans[sheet], tallies);
        shown_metrics_derive(&columns->shown, &tallies[sheet].sums);
    }
    return true;
}

static bool take_rank(void *shared, void *slot, size_t set, struct error *error) {
    struct rank_pass *pass = shared;
    const struct tally *tallies = slot;
    (void)error;
    for (size_t sheet = 0; sheet < SHEETS; sheet++) {
        const struct row_sums *sums = &tallies[sheet].sums;
        for (size_t i = 0; i < sums->count; i++) {
            const struct row_cost *cost = &sums->items[i];
            uint32_t number =
                row_index_find(&pass->sheets[sheet].sums.index, cost->row, cost->metric);
            if (number)
                peak_raise(&pass->peaks[sheet][number - 1], cost->parts[SUMMARY_INCLUSIVE],
                           (uint32_t)set);
        }
    }
    bins_add_set(&pass->bins, &tallies[SHEET_STACKS].sums);
    return true;
}

static void free_tallies(void *slot) {
    struct tally *tallies = slot;
    for (size_t sheet = 0; sheet < SHEETS; sheet++)
        tally_free(&tallies[sheet]);
}

static void put_peaks(struct web_page *page, const struct sheet *sheet, const struct peak *peaks) {
    json_begin_array(&page->json, NULL);
    for (size_t i = 0; i < sheet->sums.count; i++) {
        char *name = columns_set_name(sheet->columns, peaks[i].set);
        page_put_cost(page, NULL, peaks[i].cost);
        page_put_text(page, NULL, name);
        free(name);
    }
    json_end_array(&page->json);
}

/* Formulas are evaluated in scratch space that the threads would share. */
bool html_put_ranks(struct web_page *page, const struct sheet sheets[SHEETS], struct error *error) {
    static const struct ordered_work work = {SHEETS * sizeof(struct tally), tally_rank, take_rank,
                                             .free_slot = free_tallies};
    const struct columns *columns = sheets->columns;
    struct rank_pass pass = {.sheets = sheets};
    size_t peaks = 0;
    for (size_t sheet = 0; sheet < SHEETS; sheet++) {
        pass.plans[sheet] = tally_plan_make(&columns->costs, &sheets[sheet].view);
        pass.plans[sheet].is_inclusive_only = sheet != SHEET_STACKS;
        pass.peaks[sheet] = allocate(sheets[sheet].sums.count, sizeof(struct peak));
        peaks += sheets[sheet].sums.count;
    }
    size_t taken = peaks * PEAK_BYTES + MIN(peaks, columns->sets.list.count) * NAME_BYTES;
    bins_init(&pass.bins, &sheets[SHEET_STACKS], MAX(page_room(page), taken) - taken);
    unsigned jobs = columns->shown.derived.list.count ? 1 : tally_jobs(&columns->sets);
    /* The last answers wait for the sweep, so its thread must not have to share a core. */
    struct workers *sweepers = jobs > 1 ? columns->run->sweep_ahead->workers : NULL;
    size_t count = columns->sets.list.count;
    bool done = sweepers ? ordered_run(&work, &pass, count, sweepers, 2 * (size_t)jobs, error)
                         : ordered_run_jobs(&work, &pass, count, jobs, error);
    json_begin_array(&page->json, "peaks");
    for (size_t sheet = 0; sheet < SHEETS; sheet++) {
        put_peaks(page, &sheets[sheet], pass.peaks[sheet]);
        tally_plan_free(&pass.plans[sheet]);
        free(pass.peaks[sheet]);
    }
    json_end_array(&page->json);
    if (done)
        bins_put(&pass.bins, page);
    bins_free(&pass.bins);
    return done;
}
