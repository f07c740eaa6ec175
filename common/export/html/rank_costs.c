/* One pass over the ranks finds, for each cost of the sheets, the rank that has most of it, and
 * fills the bins. */
#include "base/workers.h"
#include "export/html/bins.h"
#include "export/html/parts.h"

enum {
    PEAK_BYTES = 16,
    NAME_BYTES = 16, /* of a rank */
};

struct sheet_peaks {
    struct id_map numbers; /* from row and column: the position in the list, plus 1 */
    struct peak *list;     /* in the order in which the sheet puts its costs */
};

struct rank_pass {
    const struct sheet *sheets;
    struct sheet_peaks peaks[SHEETS];
    struct binning bins;
};

struct rank_tally {
    struct tally tally;
    struct column_costs costs;
    ARRAY(uint32_t) numbers; /* of those costs among the peaks; 0 if they are folded */
};

static uint64_t key_of_cost(const struct column_cost *cost) {
    return id_map_key(cost->row, cost->column);
}

static void peaks_init(struct sheet_peaks *peaks, const struct sheet *sheet) {
    for (size_t i = 0; i < sheet->costs.count; i++) {
        if (folding_keeps(&sheet->folding, sheet->costs.items[i].row))
            id_map_number(&peaks->numbers, key_of_cost(&sheet->costs.items[i]), NULL);
    }
    hash_index_make_room(&peaks->numbers.index); /* so that no thread's look-up grows it */
    peaks->list = allocate(peaks->numbers.entries.count, sizeof *peaks->list);
}

static bool tally_rank(void *shared, void *slot, size_t set, struct error *error) {
    struct rank_pass *pass = shared;
    struct columns *columns = pass->sheets->columns;
    struct rank_tally *tallies = slot;
    for (size_t sheet = 0; sheet < SHEETS; sheet++) {
        struct rank_tally *own = &tallies[sheet];
        if (!own->tally.view)
            tally_init(&own->tally, &columns->costs, &pass->sheets[sheet].view);
        if (sheet > 0)
            tally_same_set(&own->tally, &tallies->tally);
        else if (!tally_thread_set(&own->tally, &columns->sets, set, error))
            return false;
        columns_list_tally(columns, &own->tally, &own->costs);
        own->numbers.count = 0;
        for (size_t i = 0; i < own->costs.count; i++)
            array_push(&own->numbers,
                       id_map_get(&pass->peaks[sheet].numbers, key_of_cost(&own->costs.items[i])));
    }
    return true;
}

static bool take_rank(void *shared, void *slot, size_t set, struct error *error) {
    struct rank_pass *pass = shared;
    const struct rank_tally *tallies = slot;
    (void)error;
    for (size_t sheet = 0; sheet < SHEETS; sheet++) {
        const struct rank_tally *own = &tallies[sheet];
        for (size_t i = 0; i < own->costs.count; i++) {
            if (own->numbers.items[i])
                peak_raise(&pass->peaks[sheet].list[own->numbers.items[i] - 1],
                           own->costs.items[i].inclusive, (uint32_t)set);
        }
    }
    bins_add_set(&pass->bins, &tallies[SHEET_STACKS].costs);
    return true;
}

static void free_tallies(void *slot) {
    for (struct rank_tally *own = slot; own < (struct rank_tally *)slot + SHEETS; own++) {
        tally_free(&own->tally);
        array_free(&own->costs);
        array_free(&own->numbers);
    }
}

static void put_peaks(struct web_page *page, const struct sheet_peaks *peaks,
                      const struct columns *columns) {
    json_begin_array(&page->json, NULL);
    for (size_t i = 0; i < peaks->numbers.entries.count; i++) {
        char *name = columns_set_name(columns, peaks->list[i].set);
        page_put_cost(page, NULL, peaks->list[i].cost);
        page_put_text(page, NULL, name);
        free(name);
    }
    json_end_array(&page->json);
}

/* Formulas are evaluated in scratch space that the threads would share. */
bool html_put_ranks(struct web_page *page, const struct sheet sheets[SHEETS], struct error *error) {
    static const struct ordered_work work = {SHEETS * sizeof(struct rank_tally), tally_rank,
                                             take_rank, free_tallies};
    const struct columns *columns = sheets->columns;
    struct rank_pass pass = {.sheets = sheets};
    size_t peaks = 0;
    for (size_t sheet = 0; sheet < SHEETS; sheet++) {
        peaks_init(&pass.peaks[sheet], &sheets[sheet]);
        peaks += pass.peaks[sheet].numbers.entries.count;
    }
    size_t taken = peaks * PEAK_BYTES + MIN(peaks, columns->sets.list.count) * NAME_BYTES;
    bins_init(&pass.bins, &sheets[SHEET_STACKS], MAX(page_room(page), taken) - taken);
    unsigned jobs = columns->shown.derived.list.count ? 1 : tally_jobs(&columns->sets);
    bool done = ordered_run_jobs(&work, &pass, columns->sets.list.count, jobs, error);
    json_begin_array(&page->json, "peaks");
    for (size_t sheet = 0; sheet < SHEETS; sheet++) {
        put_peaks(page, &pass.peaks[sheet], columns);
        id_map_free(&pass.peaks[sheet].numbers);
        free(pass.peaks[sheet].list);
    }
    json_end_array(&page->json);
    if (done)
        bins_put(&pass.bins, page);
    bins_free(&pass.bins);
    return done;
}
