#include "format/decoded.h"

#include <stdarg.h>
#include <stdio.h>

void decoded_init(struct decoded *decoded) {
    *decoded = (struct decoded){.file_name = ""};
    scopes_init(&decoded->scopes);
    cct_init(&decoded->tree, &decoded->scopes);
}

void decoded_free_memory(struct decoded *decoded) {
    if (decoded->free_memory)
        decoded->free_memory(decoded->memory);
    free(decoded->memory);
    decoded->memory = NULL;
    decoded->free_memory = NULL;
}

void decoded_free(struct decoded *decoded) {
    decoded_free_memory(decoded);
    for (size_t i = 0; i < decoded->profiles.count; i++)
        profile_free(&decoded->profiles.items[i]);
    array_free(&decoded->profiles);
    string_list_free(&decoded->warnings);
    metrics_free(&decoded->metrics);
    cct_free(&decoded->tree);
    scopes_free(&decoded->scopes);
}

void decoded_clear_profiles(struct decoded *decoded) {
    cct_clear(&decoded->tree);
    decoded->profile_count = decoded->non_finite_values = decoded->skipped_lines = 0;
}

void decoded_clear(struct decoded *decoded) {
    decoded_clear_profiles(decoded);
    string_list_free(&decoded->warnings);
    decoded->is_period = false;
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

void decoded_warn(struct decoded *decoded, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!string_list_has(&decoded->warnings, text))
        string_list_add(&decoded->warnings, text);
}

void decoded_skip_line(struct decoded *decoded, size_t number, const char *format, ...) {
    if (decoded->skipped_lines++)
        return;
    struct error *cause = &decoded->first_skipped;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause->message, sizeof cause->message, format, arguments);
    va_end(arguments);
    error_add_place(cause, "%s: line %zu", decoded->file_name, number);
}

struct profile *decoded_add_profile(struct decoded *decoded) {
    array_extend(&decoded->profiles, decoded->profile_count + 1);
    struct profile *profile = &decoded->profiles.items[decoded->profile_count++];
    profile_clear(profile);
    return profile;
}

void *decoded_memory(struct decoded *decoded, size_t size, void (*free_memory)(void *)) {
    if (decoded->free_memory != free_memory) {
        decoded_free_memory(decoded);
        decoded->memory = allocate(1, size);
        decoded->free_memory = free_memory;
    }
    return decoded->memory;
}
