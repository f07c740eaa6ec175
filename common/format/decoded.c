#include "format/decoded.h"

void decoded_init(struct decoded *decoded) {
    *decoded = (struct decoded){0};
    scopes_init(&decoded->scopes);
    cct_init(&decoded->tree, &decoded->scopes);
}

static void release_memory(struct decoded *decoded) {
    if (decoded->free_memory)
        decoded->free_memory(decoded->memory);
    free(decoded->memory);
    decoded->memory = NULL;
    decoded->free_memory = NULL;
}

void decoded_free(struct decoded *decoded) {
    release_memory(decoded);
    for (size_t i = 0; i < decoded->profiles.count; i++)
        profile_free(&decoded->profiles.items[i]);
    array_free(&decoded->profiles);
    array_free(&decoded->warnings);
    metrics_free(&decoded->metrics);
    cct_free(&decoded->tree);
    scopes_free(&decoded->scopes);
}

void decoded_clear(struct decoded *decoded) {
    cct_clear(&decoded->tree);
    decoded->profile_count = decoded->warnings.count = 0;
}

void decoded_clear_metrics(struct decoded *decoded) {
    metrics_free(&decoded->metrics);
    decoded->metrics_clearings++;
}

bool decoded_add_metric(struct decoded *decoded, const char *name, enum visibility visibility,
                        uint32_t *id, struct error *error) {
    struct metric metric = {.name = name,
                            .period = 1,
                            .visibility = (uint8_t)visibility,
                            .shows_percent = visibility == METRIC_SHOWN};
    return metrics_add(&decoded->metrics, &metric, id, error);
}

void decoded_warn(struct decoded *decoded, const char *literal) {
    for (size_t i = 0; i < decoded->warnings.count; i++) {
        if (decoded->warnings.items[i] == literal)
            return;
    }
    array_push(&decoded->warnings, literal);
}

struct profile *decoded_add_profile(struct decoded *decoded) {
    array_extend(&decoded->profiles, decoded->profile_count + 1);
    struct profile *profile = &decoded->profiles.items[decoded->profile_count++];
    profile_clear(profile);
    return profile;
}

void *decoded_memory(struct decoded *decoded, size_t size, void (*free_memory)(void *)) {
    if (decoded->free_memory != free_memory) {
        release_memory(decoded);
        decoded->memory = allocate(1, size);
        decoded->free_memory = free_memory;
    }
    return decoded->memory;
}
