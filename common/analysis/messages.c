#include "analysis/messages.h"

#include "analysis/answer.h"
#include "base/id_map.h"
#include "base/text.h"

enum {
    USUAL_ROWS = 20
};

static int compare_pairs(const void *left, const void *right) {
    const struct message_pair *a = left;
    const struct message_pair *b = right;
    if (a->bytes != b->bytes)
        return COMPARE(b->bytes, a->bytes);
    if (a->count != b->count)
        return COMPARE(b->count, a->count);
    return a->sender != b->sender ? COMPARE(a->sender, b->sender)
                                  : COMPARE(a->receiver, b->receiver);
}

struct message_pairs message_pairs_of(const struct run *run) {
    struct message_pairs pairs = {0};
    struct id_map numbers = {0};
    double bytes = 0;
    for (size_t i = 0; i < run->threads.count; i++) {
        const struct run_thread *thread = &run->threads.items[i];
        for (size_t at = 0; at < thread->message_count; at++) {
            struct sent_messages sent = run->messages.items[thread->first_message + at];
            size_t number = id_map_number(&numbers, id_map_key(thread->rank, sent.receiver), NULL);
            if (!pairs.items || number > pairs.count)
                array_push(&pairs, (struct message_pair){place_named(""), thread->rank,
                                                         .receiver = sent.receiver});
            pairs.items[number - 1].count += (double)sent.count;
            pairs.items[number - 1].bytes += (double)sent.bytes;
            bytes += (double)sent.bytes;
        }
    }
    id_map_free(&numbers);
    for (size_t i = 0; i < pairs.count; i++) {
        struct message_pair *pair = &pairs.items[i];
        pair->mean_bytes = pair->bytes / MAX(pair->count, 1);
        pair->percent = 100 * pair->bytes / MAX(bytes, 1);
    }
    array_sort(&pairs, compare_pairs);
    return pairs;
}

static void add_totals(struct answer *answer, const struct message_pairs *pairs) {
    double count = 0;
    double bytes = 0;
    for (size_t i = 0; i < pairs->count; i++) {
        count += pairs->items[i].count;
        bytes += pairs->items[i].bytes;
    }
    array_push(&answer->figures, (struct answer_figure){"messages", count});
    array_push(&answer->figures, (struct answer_figure){"bytes", bytes});
    array_push(&answer->sentences,
               format_string("%.0f message%s with %.0f bytes between %zu pair%s of ranks, without "
                             "collectives",
                             count, plural(count), bytes, pairs->count,
                             plural((double)pairs->count)));
}

bool answer_messages(struct answer *answer, struct error *error) {
    struct message_pairs pairs = message_pairs_of(answer->request.run);
    if (pairs.count == 0)
        return fail(error,
                    "this run records no point-to-point messages; only a whole OTF2 trace does");
    answer->costs.metric = NO_METRIC;
    add_totals(answer, &pairs);
    bool is_for_data = answer->request.question.is_for_data;
    size_t most = answer_word(answer, ASK_ROWS) ? answer->terms.rows : is_for_data ? 0 : USUAL_ROWS;
    struct answer_table shown = {"rows", .table = TABLE_OF(&pairs)};
    struct table *table = &shown.table;
    table_keep(table, pairs.items);
    table->count = most ? MIN(most, pairs.count) : pairs.count;
    shown.left_out = pairs.count - table->count;
    static const struct {
        const char *title, *key;
        enum cell_type type;
        size_t offset;
    } columns[] = {
        {"Sender", "sender", CELL_COUNT, offsetof(struct message_pair, sender)},
        {"Receiver", "receiver", CELL_COUNT, offsetof(struct message_pair, receiver)},
        {"Messages", "messages", CELL_COUNT, offsetof(struct message_pair, count)},
        {"Mean size", "mean_bytes", CELL_COUNT, offsetof(struct message_pair, mean_bytes)},
        {"Bytes", "bytes", CELL_COUNT, offsetof(struct message_pair, bytes)},
        {"", "percent", CELL_PERCENT, offsetof(struct message_pair, percent)},
    };
    for (size_t i = 0; i < LENGTH(columns); i++)
        table_add(table, is_for_data ? columns[i].key : columns[i].title, columns[i].type,
                  columns[i].offset);
    array_push(&answer->tables, shown);
    return true;
}
