/* The file that hpc-record leaves for each rank. It is a stream as hpc-read writes one, and is read
 * again as a measurement, so that a directory of them is a run. */
#include "base/lines.h"
#include "base/number.h"
#include "base/text.h"
#include "format/perf/perf.h"
#include "stream/reader.h"

static bool claims_name(const char *name, struct input_order *order) {
    struct bytes rest = bytes_of_string(name);
    struct bytes rank;
    if (take_prefix(&rest, HPCRECORD_RANK_PREFIX) && take_until(&rest, ".", &rank))
        parse_unsigned(rank, 10, &order->rank);
    return name[0] != '.' && text_ends_with(name, HPCRECORD_EXTENSION);
}

/* Under any other name it is a stream like all others. */
static bool recognizes(struct bytes contents) {
    (void)contents;
    return false;
}

static bool take_profile(struct profile *profile, void *decoded, struct error *error) {
    (void)error;
    struct profile *taken = decoded_add_profile(decoded);
    struct profile spare = *taken;
    *taken = *profile;
    *profile = spare;
    profile_set_string(taken, PROFILE_PATH, (struct bytes){0});
    return true;
}

/* Contexts and metrics keep their ids. */
static bool copy_definitions(struct decoded *decoded, const struct dataset *dataset,
                             struct error *error) {
    uint32_t *scopes = allocate(dataset->scopes.list.count, sizeof *scopes);
    for (uint32_t context = 1; context < cct_size(&dataset->tree); context++) {
        uint32_t own = cct_scope_id(&dataset->tree, context);
        if (!scopes[own])
            scopes[own] = scopes_import(&decoded->scopes, &dataset->scopes, own);
        cct_append(&decoded->tree, cct_parent(&dataset->tree, context), scopes[own]);
    }
    free(scopes);
    bool done = true;
    for (uint32_t own = 0, id; done && own < metrics_count(&dataset->metrics); own++)
        done = metrics_add(&decoded->metrics, metrics_get(&dataset->metrics, own), &id, error);
    return done;
}

static bool decode(struct decoded *decoded, const char *path, struct bytes contents,
                   struct error *error) {
    (void)path;
    decoded_memory(decoded, 0, NULL);
    decoded_clear_metrics(decoded);
    struct dataset dataset;
    dataset_init(&dataset);
    struct stream_request request = {.bytes = contents, .refuses = STAGE_OVERLAY};
    struct stream_reader *reader = stream_reader_open(&request, &dataset, error);
    bool done = reader && stream_reader_visit(reader, take_profile, decoded, error) &&
                copy_definitions(decoded, &dataset, error);
    if (reader)
        stream_reader_close(reader);
    dataset_free(&dataset);
    return done;
}

const struct input_format hpcrecord_format = {
    .recognizes = recognizes, .claims_name = claims_name, .decode = decode, .is_binary = true};
