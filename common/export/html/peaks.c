/* For each cost of a sheet, the rank that has most of it. The ranks are read once for all sheets.
 */
#include "export/html/parts.h"

struct sheet_peaks {
    struct tally tally;
    struct id_map numbers; /* from row and column: the position in the list, plus 1 */
    struct peak *list;     /* in the order in which the sheet puts its costs */
};

static uint64_t key_of_cost(const struct column_cost *cost) {
    return (uint64_t)cost->row << 32 | cost->column;
}

static void peaks_init(struct sheet_peaks *peaks, const struct sheet *sheet) {
    *peaks = (struct sheet_peaks){0};
    tally_init(&peaks->tally, &sheet->columns->costs, &sheet->view);
    for (size_t i = 0; i < sheet->costs.count; i++) {
        if (folding_keeps(&sheet->folding, sheet->costs.items[i].row))
            id_map_number(&peaks->numbers, key_of_cost(&sheet->costs.items[i]), NULL);
    }
    peaks->list = allocate(peaks->numbers.entries.count, sizeof *peaks->list);
}

static void peaks_free(struct sheet_peaks *peaks) {
    tally_free(&peaks->tally);
    id_map_free(&peaks->numbers);
    free(peaks->list);
}

static void raise_peaks(struct sheet_peaks *peaks, const struct column_costs *costs, size_t set) {
    for (size_t i = 0; i < costs->count; i++) {
        uint32_t number = id_map_get(&peaks->numbers, key_of_cost(&costs->items[i]));
        if (number)
            peak_raise(&peaks->list[number - 1], costs->items[i].inclusive, (uint32_t)set);
    }
}

static bool find_peaks(struct sheet_peaks peaks[SHEETS], struct columns *columns,
                       struct error *error) {
    struct column_costs costs = {0};
    bool done = true;
    for (size_t set = 0; done && set < columns->sets.list.count; set++) {
        done = tally_thread_set(&peaks[0].tally, &columns->sets, set, error);
        for (size_t sheet = 0; done && sheet < SHEETS; sheet++) {
            if (sheet > 0)
                tally_same_set(&peaks[sheet].tally, &peaks[0].tally);
            columns_list_tally(columns, &peaks[sheet].tally, &costs);
            raise_peaks(&peaks[sheet], &costs, set);
        }
    }
    array_free(&costs);
    return done;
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

bool html_put_peaks(struct web_page *page, const struct sheet sheets[SHEETS], struct error *error) {
    struct sheet_peaks peaks[SHEETS];
    for (size_t sheet = 0; sheet < SHEETS; sheet++)
        peaks_init(&peaks[sheet], &sheets[sheet]);
    bool done = find_peaks(peaks, sheets->columns, error);
    json_begin_array(&page->json, "peaks");
    for (size_t sheet = 0; sheet < SHEETS; sheet++) {
        put_peaks(page, &peaks[sheet], sheets->columns);
        peaks_free(&peaks[sheet]);
    }
    json_end_array(&page->json);
    return done;
}
