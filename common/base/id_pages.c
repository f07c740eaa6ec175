#include "base/id_pages.h"

uint32_t *id_pages_add(struct id_pages *pages, uint32_t key) {
    array_extend(pages, key / IDS_IN_A_PAGE + 1);
    uint32_t *page = pages->items[key / IDS_IN_A_PAGE] = allocate(IDS_IN_A_PAGE, sizeof *page);
    return &page[key % IDS_IN_A_PAGE];
}

void id_pages_free(struct id_pages *pages) {
    for (size_t i = 0; i < pages->count; i++)
        free(pages->items[i]);
    array_free(pages);
}
