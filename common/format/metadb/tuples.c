#include "format/metadb/tuples.h"

#include "format/metadb/container.h"

static uint64_t hash_number(uint64_t hash, uint64_t number) {
    uint8_t bytes[sizeof number];
    store_le64(bytes, number);
    return hash_bytes((struct bytes){bytes, sizeof bytes}, hash);
}

/* `prefix` is the hash of the identifiers before this one. */
static uint64_t logical_id(struct db_tuples *tuples, const struct identifier *identifier,
                           uint64_t prefix) {
    bool is_local = identifier->mode == IDENTIFIER_NUMBERED_LOCALLY;
    if (!is_local && identifier->mode != IDENTIFIER_NUMBERED_GLOBALLY)
        return identifier->logical;
    uint64_t series = hash_number(is_local ? prefix : 0, identifier->kind);
    uint32_t *number = id_map_place(&tuples->numbers, hash_number(series, identifier->physical));
    if (!*number)
        *number = ++*id_map_place(&tuples->counts, series);
    return *number - 1;
}

bool db_tuples_add(struct db_tuples *tuples, const struct profile *profile, struct error *error) {
    /* Hatchet needs a NODE in every tuple if any has one. */
    const struct identifier sum[] = {
        {IDENTIFIER_NODE, IDENTIFIER_NUMBERED_LOCALLY, 0, 0},
        {IDENTIFIER_SUMMARY, IDENTIFIER_LOGICAL_ONLY, 0, profile->summed_threads},
    };
    const struct identifier *tuple = profile->is_sum ? sum : profile->tuple.items;
    size_t length = profile->is_sum ? LENGTH(sum) : profile->tuple.count;
    /* Viewers keep a table with one place for each kind. */
    if (length > IDENTIFIER_KINDS)
        return fail(error, "its identifier tuple has more than %d parts", IDENTIFIER_KINDS);
    struct buffer *section = &tuples->section;
    array_push(&tuples->offsets, section->count);
    store_le16(db_add_record(section, TUPLE_HEADER_SIZE) + TUPLE_COUNT_AT, (uint16_t)length);
    uint64_t prefix = 0;
    for (size_t i = 0; i < length; i++) {
        const struct identifier *identifier = &tuple[i];
        if (identifier->kind >= IDENTIFIER_KINDS)
            return fail(error, "unknown kind %d of identifier", identifier->kind);
        bool is_physical = identifier->mode != IDENTIFIER_LOGICAL_ONLY;
        uint64_t logical = logical_id(tuples, identifier, prefix);
        uint64_t physical = is_physical ? identifier->physical : logical;
        uint8_t *record = db_add_record(section, IDENTIFIER_SIZE);
        record[IDENTIFIER_KIND_AT] = (uint8_t)identifier->kind;
        store_le16(record + IDENTIFIER_FLAGS_AT, is_physical ? IDENTIFIER_IS_PHYSICAL : 0);
        store_le32(record + IDENTIFIER_LOGICAL_AT, (uint32_t)logical);
        store_le64(record + IDENTIFIER_PHYSICAL_AT, physical);
        prefix = hash_number(hash_number(prefix, identifier->kind), physical);
    }
    return true;
}

void db_tuples_free(struct db_tuples *tuples) {
    array_free(&tuples->section);
    array_free(&tuples->offsets);
    id_map_free(&tuples->numbers);
    id_map_free(&tuples->counts);
}
