/* Reads one JSON object after another from a source through yajl, and gives typed access to its
 * members. The reader owns the record, which is valid until the next one is read. */
#ifndef STREAM_JSON_RECORD_H
#define STREAM_JSON_RECORD_H

#include "stream/source.h"

enum json_type {
    JSON_NULL,
    JSON_BOOL,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT,
};

/* Nodes lie in document order; the record itself is node 0, so 0 also means "absent". */
struct json_node {
    enum json_type type;
    uint32_t key, text, length; /* in the record's text */
    uint32_t parent, end;       /* `end` follows its last descendant */
};

struct json_record {
    struct yajl_handle_t *parser;
    ARRAY(struct json_node) nodes;
    struct buffer text;
    uint32_t open, key;
    bool is_complete;
    uint64_t line;      /* how far the input has been read */
    const char *misfit; /* the first member that was required and absent, or of the wrong type */
};

/* Sets *found to false at the end of the input. */
bool json_record_next(struct json_record *record, struct source *source, bool *found,
                      struct error *error);
void json_record_free(struct json_record *record);

/* The children of an array or object: for (n = json_first(r, a); n; n = json_next(r, n)). */
uint32_t json_first(const struct json_record *record, uint32_t container);
uint32_t json_next(const struct json_record *record, uint32_t node);

/* In all of these a NULL key means `object` itself, and null counts as absent. A member of the
 * wrong type or range sets `misfit`, so a decoder checks once for each record. */
uint32_t json_member(const struct json_record *record, uint32_t object, const char *key);
void json_require(struct json_record *record, uint32_t object, const char *key);
uint32_t json_get_container(struct json_record *record, uint32_t object, const char *key,
                            enum json_type type);
const char *json_get_text(struct json_record *record, uint32_t object, const char *key); /* or "" */
double json_get_number(struct json_record *record, uint32_t object, const char *key);
bool json_get_bool(struct json_record *record, uint32_t object, const char *key, bool absent);

/* A whole number up to `most`, written as a number, or as a string in decimal or with 0x. */
uint64_t json_get_count(struct json_record *record, uint32_t object, const char *key,
                        uint64_t most);

/* The position of a word among `words`. */
unsigned json_get_word(struct json_record *record, uint32_t object, const char *key,
                       const char *const *words, size_t word_count, unsigned absent);

#endif
