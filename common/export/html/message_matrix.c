/* The picture of a run's messages: senders down, receivers across. Neighbours share a cell where
 * there are many. */
#include "analysis/messages.h"
#include "export/html/parts.h"

enum {
    MOST_CELLS_ACROSS = 64
};

void html_put_messages(struct web_page *page, const struct run *run) {
    struct message_pairs pairs = message_pairs_of(run);
    if (!pairs.count)
        return;
    size_t ranks = 1;
    for (size_t i = 0; i < pairs.count; i++)
        ranks = MAX(ranks, (size_t)fmax(pairs.items[i].sender, pairs.items[i].receiver) + 1);
    size_t size = (ranks - 1) / MOST_CELLS_ACROSS + 1;
    size_t across = (ranks + size - 1) / size;
    double(*cells)[2] = allocate(across * across, sizeof *cells);
    for (const struct message_pair *pair = pairs.items; pair < pairs.items + pairs.count; pair++) {
        double *cell = cells[(size_t)pair->sender / size * across + (size_t)pair->receiver / size];
        cell[0] += pair->count;
        cell[1] += pair->bytes;
    }
    json_begin_object(&page->json, "messages");
    json_put_count(&page->json, "ranks", ranks);
    json_put_count(&page->json, "size", size);
    json_begin_array(&page->json, "cells");
    for (size_t i = 0; i < across * across; i++) {
        page_put_cost(page, NULL, cells[i][0]);
        page_put_cost(page, NULL, cells[i][1]);
    }
    json_end_array(&page->json);
    json_end_object(&page->json);
    free(cells);
    array_free(&pairs);
}
