/* Reads who the profiles of profile.db are. */
#include "base/text.h"
#include "format/metadb/read/parts.h"
#include "format/repeated_threads.h"

#include <inttypes.h>

/* The thread of a GPU stream, until number_gpu_streams(). */
#define UNNUMBERED UINT32_MAX

bool stored_threads_read_kinds(struct stored_threads *threads, const struct db_input *meta,
                               struct error *error) {
    struct db_extent section = meta->sections[META_KINDS];
    const uint8_t *header = db_section_header(section, KINDS_COUNT_AT + 1);
    size_t count = header ? header[KINDS_COUNT_AT] : 0;
    const uint8_t *names =
        header ? db_extent_at(section, load_le64(header + KINDS_NAMES_AT), count, DB_WORD) : NULL;
    if (!names)
        return db_fail_damaged(error, "the names of identifiers");
    threads->kind_count = count;
    for (size_t i = 0; i < count; i++) {
        const char *name = db_extent_string(section, names + i * DB_WORD);
        if (!name)
            return db_fail_damaged(error, "the names of identifiers");
        int kind = text_find(identifier_kind_names, IDENTIFIER_KINDS, name);
        threads->kinds[i] = kind < 0 ? IDENTIFIER_KINDS : (uint8_t)kind;
    }
    return true;
}

static size_t tuple_length(const uint8_t *tuple) {
    return tuple ? load_le16(tuple + TUPLE_COUNT_AT) : 0;
}

static const uint8_t *tuple_item(const uint8_t *tuple, size_t index) {
    return tuple + TUPLE_HEADER_SIZE + index * IDENTIFIER_SIZE;
}

static struct identifier load_identifier(const struct stored_threads *threads,
                                         const uint8_t *item) {
    bool is_physical = load_le16(item + IDENTIFIER_FLAGS_AT) & IDENTIFIER_IS_PHYSICAL;
    return (struct identifier){
        .kind = threads->kinds[item[IDENTIFIER_KIND_AT]],
        .mode = is_physical ? IDENTIFIER_BOTH_VALID : IDENTIFIER_LOGICAL_ONLY,
        .physical = load_le64(item + IDENTIFIER_PHYSICAL_AT),
        .logical = load_le32(item + IDENTIFIER_LOGICAL_AT),
    };
}

static bool read_tuple(struct stored_threads *threads, struct db_extent section,
                       struct stored_thread *thread) {
    uint64_t position = load_le64(thread->record + PROFILE_TUPLE_AT);
    thread->tuple = db_extent_at(section, position, 1, TUPLE_HEADER_SIZE);
    size_t length = tuple_length(thread->tuple);
    if (length == 0 ||
        !db_extent_at(section, position + TUPLE_HEADER_SIZE, length, IDENTIFIER_SIZE))
        return false;
    for (size_t i = 0; i < length; i++) {
        const uint8_t *item = tuple_item(thread->tuple, i);
        if (item[IDENTIFIER_KIND_AT] >= threads->kind_count)
            return false;
        struct identifier identifier = load_identifier(threads, item);
        if (identifier.kind == IDENTIFIER_RANK)
            thread->rank = (uint32_t)identifier.logical;
        else if (identifier.kind == IDENTIFIER_THREAD)
            thread->thread = (uint32_t)identifier.logical;
        else if (identifier.kind == IDENTIFIER_SUMMARY)
            threads->has_sum = true;
        else if (identifier.kind >= IDENTIFIER_GPU_DEVICE &&
                 identifier.kind <= IDENTIFIER_GPU_STREAM)
            thread->thread = UNNUMBERED;
    }
    return true;
}

static bool is_summary(const struct stored_thread *thread) {
    return load_le32(thread->record + PROFILE_FLAGS_AT) & PROFILE_IS_SUMMARY;
}

bool stored_threads_read(struct stored_threads *threads, const struct db_input *profiles,
                         struct error *error) {
    struct db_extent section = profiles->sections[PROFILES_TABLE];
    struct db_table table;
    if (!db_section_table(section, PROFILE_RECORD_SIZE, &table) || table.count == 0 ||
        !db_table_fills(&table, section))
        return db_fail_damaged(error, "the table of profiles");
    for (size_t i = 0; i < table.count; i++) {
        struct stored_thread thread = {.record = db_table_record(&table, i)};
        if (i > 0 && !is_summary(&thread) &&
            !read_tuple(threads, profiles->sections[PROFILES_TUPLES], &thread))
            return db_fail_damaged(error, "the identifiers of profiles");
        array_push(&threads->list, thread);
    }
    return true;
}

static int compare_tuples(const uint8_t *a, const uint8_t *b) {
    for (size_t i = 0; i < MIN(tuple_length(a), tuple_length(b)); i++) {
        int order = COMPARE(load_le64(tuple_item(a, i) + IDENTIFIER_PHYSICAL_AT),
                            load_le64(tuple_item(b, i) + IDENTIFIER_PHYSICAL_AT));
        if (order)
            return order;
    }
    return COMPARE(tuple_length(a), tuple_length(b));
}

/* hpcprof stores them in the order in which its threads happened to finish. */
static int compare_threads(const void *left, const void *right) {
    const struct stored_thread *a = left;
    const struct stored_thread *b = right;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    int order = compare_tuples(a->tuple, b->tuple);
    return order ? order : COMPARE(a->record, b->record);
}

static void number_gpu_streams(struct stored_threads *threads) {
    struct stored_thread *list = threads->list.items;
    for (size_t i = 0; i < threads->list.count; i++) {
        if (list[i].thread != UNNUMBERED)
            continue;
        bool follows = i > 0 && list[i - 1].rank == list[i].rank;
        list[i].thread = MAX(follows ? list[i - 1].thread + 1 : 0, FIRST_GPU_THREAD);
    }
}

size_t stored_threads_select(struct stored_threads *threads) {
    size_t count = threads->list.count;
    size_t kept = 0;
    for (size_t i = 1; i < count; i++) {
        if (threads->list.items[i].tuple)
            threads->list.items[kept++] = threads->list.items[i];
    }
    threads->list.count = MAX(kept, 1);
    array_sort(&threads->list, compare_threads);
    number_gpu_streams(threads);
    return count - 1 - kept;
}

bool stored_threads_number_runs(struct stored_threads *threads) {
    struct stored_thread *list = threads->list.items;
    struct repeated_threads repeated = {0};
    for (size_t i = 0; i < threads->list.count; i++)
        list[i].run = repeated_threads_add(&repeated, list[i].rank, list[i].thread);
    bool has_several = repeated_threads_are_runs(&repeated);
    for (size_t i = 0; !has_several && i < threads->list.count; i++)
        list[i].run = 0;
    id_map_free(&repeated.counts);
    return has_several;
}

void stored_thread_identify(const struct stored_threads *threads,
                            const struct stored_thread *thread, struct profile *profile) {
    profile->rank = thread->rank;
    profile->thread = thread->thread;
    profile->is_sum = !thread->tuple;
    for (size_t i = 0; i < tuple_length(thread->tuple); i++) {
        struct identifier identifier = load_identifier(threads, tuple_item(thread->tuple, i));
        if (identifier.kind != IDENTIFIER_KINDS)
            array_push(&profile->tuple, identifier);
        if (identifier.kind == IDENTIFIER_NODE)
            replace_string(&profile->strings[PROFILE_HOST],
                           format_string("%08" PRIx64, identifier.physical));
        if (identifier.kind == IDENTIFIER_SUMMARY) {
            replace_string(&profile->strings[PROFILE_HOST], NULL);
            profile->is_sum = true;
            profile->summed_threads = (uint32_t)identifier.logical;
        }
    }
}
