#include "stream/json_record.h"

#include "base/number.h"
#include "base/text.h"

#include <yajl/yajl_parse.h>

enum {
    MOST_RECORD_SIZE = 256 << 20,
    MOST_HEADER_SIZE = 8 << 20, /* the first record */
};

/* A NUL from \u0000 would cut a C string short, so text is repaired like any name. */
static uint32_t keep_text(struct json_record *record, const void *text, size_t length) {
    uint32_t start = (uint32_t)record->text.count;
    if (length && memchr(text, '\0', length)) {
        char *repaired = text_copy((struct bytes){text, length});
        buffer_add_text(&record->text, repaired);
        free(repaired);
    } else {
        buffer_add(&record->text, text, length);
    }
    buffer_add_u8(&record->text, '\0');
    return start;
}

static int add_node(struct json_record *record, enum json_type type, const void *text,
                    size_t length) {
    uint32_t id = (uint32_t)record->nodes.count;
    if (id == 0 && type != JSON_OBJECT)
        return false;
    struct json_node node = {type, .key = record->key, .parent = record->open, .end = id + 1};
    node.text = keep_text(record, text, length);
    node.length = (uint32_t)record->text.count - node.text - 1;
    array_push(&record->nodes, node);
    if (type == JSON_ARRAY || type == JSON_OBJECT)
        record->open = id;
    return true;
}

static int on_null(void *record) {
    return add_node(record, JSON_NULL, "", 0);
}

static int on_boolean(void *record, int truth) {
    return add_node(record, JSON_BOOL, "1", truth != 0);
}

static int on_number(void *record, const char *text, size_t length) {
    return add_node(record, JSON_NUMBER, text, length);
}

static int on_string(void *record, const unsigned char *text, size_t length) {
    return add_node(record, JSON_STRING, text, length);
}

static int on_object(void *record) {
    return add_node(record, JSON_OBJECT, "", 0);
}

static int on_array(void *record) {
    return add_node(record, JSON_ARRAY, "", 0);
}

static int on_key(void *argument, const unsigned char *text, size_t length) {
    struct json_record *record = argument;
    record->key = keep_text(record, text, length);
    return true;
}

static int on_close(void *argument) {
    struct json_record *record = argument;
    struct json_node *node = &record->nodes.items[record->open];
    node->end = (uint32_t)record->nodes.count;
    record->is_complete = record->open == 0;
    record->open = node->parent;
    return true;
}

static bool start_parser(struct json_record *record, struct error *error) {
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_close,
        .yajl_start_array = on_array,
        .yajl_end_array = on_close,
    };
    record->parser = yajl_alloc(&callbacks, NULL, record);
    if (!record->parser)
        return fail(error, "out of memory");
    yajl_config(record->parser, yajl_allow_multiple_values, 1);
    yajl_config(record->parser, yajl_dont_validate_strings, 1); /* names are repaired instead */
    return true;
}

static void count_lines(struct json_record *record, struct bytes text) {
    const uint8_t *end = text.data + text.size;
    for (const uint8_t *at = text.data; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        record->line++;
}

static bool feed(struct json_record *record, struct bytes piece, struct error *error) {
    yajl_status status = yajl_parse(record->parser, piece.data, piece.size);
    if (status != yajl_status_ok)
        piece.size = MIN(piece.size, MAX(yajl_get_bytes_consumed(record->parser), 1) - 1);
    count_lines(record, piece);
    if (status == yajl_status_client_canceled)
        return fail(error, "a record must be a JSON object");
    if (status == yajl_status_ok)
        return true;
    char *cause = (char *)yajl_get_error(record->parser, 0, NULL, 0);
    error_set(error, "%.*s", (int)strcspn(cause, "\n"), cause);
    yajl_free_error(record->parser, (unsigned char *)cause);
    return false;
}

/* The parser is fed up to one closing brace at a time, so it never runs past a record. */
bool json_record_next(struct json_record *record, struct source *source, bool *found,
                      struct error *error) {
    bool is_first = !record->parser;
    if (is_first && !start_parser(record, error))
        return false;
    record->nodes.count = record->text.count = 0;
    record->open = record->key = 0;
    record->is_complete = false;
    record->misfit = NULL;
    for (size_t size = 0; !record->is_complete;) {
        struct bytes piece;
        if (!source_peek(source, 1, &piece, error))
            return false;
        if (piece.size == 0)
            break;
        const uint8_t *brace = memchr(piece.data, '}', piece.size);
        if (brace)
            piece.size = (size_t)(brace + 1 - piece.data);
        size += piece.size;
        if (is_first && size > MOST_HEADER_SIZE)
            return fail(error, "this JSON is neither a stream nor a trace");
        if (size > MOST_RECORD_SIZE)
            return fail(error, "a record is longer than %d MiB", MOST_RECORD_SIZE >> 20);
        if (!feed(record, piece, error))
            return false;
        source_consume(source, piece.size);
    }
    *found = record->is_complete;
    return true;
}

void json_record_free(struct json_record *record) {
    if (record->parser)
        yajl_free(record->parser);
    array_free(&record->nodes);
    array_free(&record->text);
    *record = (struct json_record){0};
}

uint32_t json_first(const struct json_record *record, uint32_t container) {
    return container + 1 < record->nodes.items[container].end ? container + 1 : 0;
}

uint32_t json_next(const struct json_record *record, uint32_t node) {
    const struct json_node *nodes = record->nodes.items;
    return nodes[node].end < nodes[nodes[node].parent].end ? nodes[node].end : 0;
}

static const char *text_at(const struct json_record *record, uint32_t offset) {
    return (const char *)record->text.items + offset;
}

uint32_t json_member(const struct json_record *record, uint32_t object, const char *key) {
    const struct json_node *nodes = record->nodes.items;
    if (!key)
        return object;
    if (nodes[object].type != JSON_OBJECT)
        return 0;
    for (uint32_t node = object + 1; node < nodes[object].end; node = nodes[node].end) {
        const char *name = text_at(record, nodes[node].key);
        if (name[0] == key[0] && strcmp(name, key) == 0)
            return nodes[node].type == JSON_NULL ? 0 : node;
    }
    return 0;
}

/* An element of an array goes by the array's name. */
static void reject(struct json_record *record, uint32_t object, const char *key) {
    const struct json_node *nodes = record->nodes.items;
    if (!record->misfit)
        record->misfit = key ? key : text_at(record, nodes[nodes[object].parent].key);
}

void json_require(struct json_record *record, uint32_t object, const char *key) {
    if (!json_member(record, object, key))
        reject(record, object, key);
}

uint32_t json_get_container(struct json_record *record, uint32_t object, const char *key,
                            enum json_type type) {
    uint32_t node = json_member(record, object, key);
    if (node == 0 || record->nodes.items[node].type == type)
        return node;
    reject(record, object, key);
    return 0;
}

const char *json_get_text(struct json_record *record, uint32_t object, const char *key) {
    uint32_t node = json_get_container(record, object, key, JSON_STRING);
    return node ? text_at(record, record->nodes.items[node].text) : "";
}

double json_get_number(struct json_record *record, uint32_t object, const char *key) {
    uint32_t node = json_get_container(record, object, key, JSON_NUMBER);
    double number = 0;
    if (node && !parse_double(text_at(record, record->nodes.items[node].text), &number))
        reject(record, object, key);
    return number;
}

bool json_get_bool(struct json_record *record, uint32_t object, const char *key, bool absent) {
    uint32_t node = json_get_container(record, object, key, JSON_BOOL);
    return node ? record->nodes.items[node].length != 0 : absent;
}

uint64_t json_get_count(struct json_record *record, uint32_t object, const char *key,
                        uint64_t most) {
    uint32_t id = json_member(record, object, key);
    if (id == 0)
        return 0;
    const struct json_node *node = &record->nodes.items[id];
    struct bytes text = {record->text.items + node->text, node->length};
    uint64_t count = 0;
    bool is_whole =
        (node->type == JSON_NUMBER || node->type == JSON_STRING) &&
        parse_unsigned(text, text.size > 1 && (text.data[1] | 0x20) == 'x' ? 16 : 10, &count);
    double number; /* such as 1e+06 or 3.0 */
    if (!is_whole && node->type == JSON_NUMBER && parse_double((const char *)text.data, &number) &&
        number >= 0 && number < 0x1p53) {
        count = (uint64_t)number;
        is_whole = (double)count == number;
    }
    if (is_whole && count <= most)
        return count;
    reject(record, object, key);
    return 0;
}

unsigned json_get_word(struct json_record *record, uint32_t object, const char *key,
                       const char *const *words, size_t word_count, unsigned absent) {
    if (!json_member(record, object, key))
        return absent;
    int position = text_find(words, word_count, json_get_text(record, object, key));
    if (position >= 0)
        return (unsigned)position;
    reject(record, object, key);
    return absent;
}
