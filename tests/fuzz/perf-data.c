/* A recording of perf, as a file or a pipe has it. No binary is looked for. */
#include "profiles.h"

#include "format/perf/perf.h"

static bool decode_recording(struct decoded *decoded, const char *path, struct bytes contents,
                             struct error *error) {
    (void)path;
    struct path_rules rules = {.is_foreign = true};
    struct perf_input input = {.descriptor = -1, .start = contents, .rules = &rules};
    return perf_recording_decode(decoded, &input, error);
}

static void fuzz(struct bytes input) {
    static const struct input_format format = {.recognizes = perf_starts_recording,
                                               .decode = decode_recording};
    fuzz_profiles(&format, input);
}
