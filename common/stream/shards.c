#include "stream/shards.h"

#include "base/lines.h"
#include "base/number.h"

#include <inttypes.h>

void partial_options_init(struct partial_options *options) {
    const struct flag flags[] = {
        {0, "partial", NULL, FLAG_SWITCH, &options->takes_parts,
         "go on although shards are missing"},
        {0},
    };
    flag_set_init(&options->flags, "hpc-prof", flags, NULL);
}

bool shard_parse(const char *text, uint32_t *shard, uint32_t *count) {
    struct bytes rest = bytes_of_string(text);
    struct bytes first;
    return take_until(&rest, "/", &first) && parse_u32(first, shard) && parse_u32(rest, count) &&
           *shard < *count;
}

void shard_numbers_add(struct shard_numbers *numbers, uint32_t number) {
    if (numbers->count < SHARDS_NAMED)
        numbers->first[numbers->count] = number;
    numbers->count++;
}

void shard_numbers_add_text(const struct shard_numbers *numbers, const char *suffix,
                            struct buffer *text) {
    for (size_t i = 0; i < MIN(numbers->count, SHARDS_NAMED); i++)
        buffer_printf(text, "%s%" PRIu32 "%s", i ? " " : "", numbers->first[i], suffix);
    if (numbers->count > SHARDS_NAMED)
        buffer_printf(text, " and %" PRIu64 " more", numbers->count - SHARDS_NAMED);
}

static uint32_t greatest_common_divisor(uint32_t a, uint32_t b) {
    while (b) {
        uint32_t remainder = a % b;
        a = b;
        b = remainder;
    }
    return a;
}

/* A file is in shard I/N if its hash is I modulo N, so two shards meet unless they differ modulo
 * the greatest common divisor of their counts. Blocks are only known to be apart from their like.
 */
bool shards_meet(const struct measurement *a, const struct measurement *b) {
    if (a->is_block || b->is_block)
        return a->is_block != b->is_block || a->shard_count != b->shard_count ||
               a->shard == b->shard;
    uint32_t divisor = greatest_common_divisor(a->shard_count, b->shard_count);
    return divisor == 0 || a->shard % divisor == b->shard % divisor;
}

static int compare_origins(const void *left, const void *right) {
    const struct measurement *a = left;
    const struct measurement *b = right;
    int order = strcmp(a->directory, b->directory);
    return order ? order : strcmp(a->group, b->group);
}

/* The least N such that each of the shards is a number of shards of N; 0 if that is too large. */
static uint32_t common_count(const struct measurement *shards, size_t count) {
    uint64_t common = 1;
    for (size_t i = 0; i < count && common <= UINT32_MAX; i++) {
        uint32_t divisor = greatest_common_divisor((uint32_t)common, shards[i].shard_count);
        common *= shards[i].shard_count / MAX(divisor, 1);
    }
    return common <= UINT32_MAX ? (uint32_t)common : 0;
}

static bool covers(const struct measurement *shards, size_t count, uint32_t number) {
    for (size_t i = 0; i < count; i++) {
        if (number % shards[i].shard_count == shards[i].shard)
            return true;
    }
    return false;
}

/* The shards are of one measurement, and no two of them meet. */
static bool check_measurement(const struct measurement *shards, size_t count, struct error *error) {
    uint32_t common = common_count(shards, count);
    if (common == 0)
        return fail(error, "%s: its shards do not fit together", shards->directory);
    uint64_t missing_count = common;
    for (size_t i = 0; i < count; i++)
        missing_count -= common / shards[i].shard_count;
    if (missing_count == 0)
        return true;
    struct shard_numbers missing = {0};
    for (uint32_t number = 0; missing.count < MIN(missing_count, SHARDS_NAMED); number++) {
        if (!covers(shards, count, number))
            shard_numbers_add(&missing, number);
    }
    missing.count = missing_count;
    struct buffer text = {0};
    char *suffix = format_string("/%" PRIu32, common);
    shard_numbers_add_text(&missing, suffix, &text);
    error_set(error, "%s: %s %s %s missing", shards->directory,
              missing_count == 1 ? "shard" : "shards", buffer_text(&text),
              missing_count == 1 ? "is" : "are");
    free(suffix);
    array_free(&text);
    return false;
}

bool shards_check_whole(const struct dataset *dataset, bool takes_parts, struct error *error) {
    ARRAY(struct measurement) shards = {0};
    for (size_t i = 0; i < dataset->measurements.count; i++) {
        if (dataset->measurements.items[i].shard_count > 1)
            array_push(&shards, dataset->measurements.items[i]);
    }
    array_sort(&shards, compare_origins);
    struct error lack;
    bool is_whole = true;
    for (size_t first = 0, end = 0; is_whole && first < shards.count; first = end) {
        while (end < shards.count && compare_origins(&shards.items[first], &shards.items[end]) == 0)
            end++;
        is_whole = check_measurement(&shards.items[first], end - first, &lack);
    }
    array_free(&shards);
    if (!is_whole && !takes_parts)
        return fail(error, "%s; --partial goes on with what there is", lack.message);
    if (!is_whole)
        message_warning("%s", lack.message);
    return true;
}
