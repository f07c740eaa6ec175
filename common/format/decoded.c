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
    metrics_free(&decoded->metrics);
    cct_free(&decoded->tree);
    scopes_free(&decoded->scopes);
}

void decoded_clear(struct decoded *decoded) {
    cct_clear(&decoded->tree);
    decoded->profile_count = 0;
}

void decoded_clear_metrics(struct decoded *decoded) {
    metrics_free(&decoded->metrics);
    decoded->metrics_clearings++;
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
