/* Writes JSON through yajl into a buffer that it borrows. Text must be valid (base/text.h). In
 * every call, `key` is the member's name within an object and NULL elsewhere. */
#ifndef BASE_JSON_WRITER_H
#define BASE_JSON_WRITER_H

#include "base/buffer.h"

struct json_writer {
    struct yajl_gen_t *generator;
    struct buffer *destination;
    struct buffer scratch;
};

void json_writer_init(struct json_writer *json, struct buffer *destination);
void json_writer_free(struct json_writer *json);

void json_begin_object(struct json_writer *json, const char *key);
void json_end_object(struct json_writer *json);
void json_begin_array(struct json_writer *json, const char *key);
void json_end_array(struct json_writer *json);

void json_put_text(struct json_writer *json, const char *key, const char *text);
void json_put_count(struct json_writer *json, const char *key, uint64_t number);
void json_put_number(struct json_writer *json, const char *key, double number); /* null if NaN */
void json_put_scaled(struct json_writer *json, const char *key, uint64_t digits, int places);
void json_put_bool(struct json_writer *json, const char *key, bool truth);

/* As strings, because readers such as jq keep only 53 bits of a number. */
void json_put_address(struct json_writer *json, const char *key, uint64_t address);
void json_put_wide_count(struct json_writer *json, const char *key, uint64_t number);

/* After a whole value: adds a newline, and allows another value. */
void json_end_line(struct json_writer *json);

#endif
