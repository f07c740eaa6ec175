/* Folded stacks: on each line the frames from the outermost, parted by semicolons, and a count. */
#include "base/lines.h"
#include "format/perf/perf.h"

enum {
    MOST_LEADING_LINES = 100 /* before the first that shows the format */
};

struct folded_frame {
    struct bytes name;
    uint32_t context;
};

struct folded {
    struct decoded *decoded;
    struct cct *tree;
    ARRAY(uint32_t) scopes;          /* by the id of the name; 0 until made */
    ARRAY(struct folded_frame) last; /* the stack before, whose start the next usually shares */
};

static bool take_last_count(struct bytes *line, double *count) {
    return parse_cost(take_last_word(line), count) && *count >= 0;
}

static bool next_stack(struct lines *lines, struct bytes *line) {
    while (lines_next(lines, line)) {
        if (!bytes_are(*line, "#") && !bytes_start_with(*line, "# "))
            return true;
    }
    return false;
}

/* After a line that is no stack, it takes more than a number at the end to show the format. */
static bool recognizes(struct bytes contents) {
    struct lines lines = lines_over(contents);
    struct bytes line;
    double count;
    bool is_first = true;
    for (size_t i = 0; i < MOST_LEADING_LINES && next_stack(&lines, &line); i++) {
        if (memchr(line.data, '\0', line.size))
            return false;
        bool has_count = take_last_count(&line, &count);
        if (has_count && line.size && (is_first || memchr(line.data, ';', line.size)))
            return true;
        is_first = is_first && has_count;
    }
    return false;
}

static uint32_t scope_of(struct folded *folded, struct bytes text) {
    struct scopes *scopes = folded->tree->scopes;
    uint32_t name = names_add_bytes(&scopes->names, bytes_trim(text));
    array_extend(&folded->scopes, (size_t)name + 1);
    uint32_t *scope = &folded->scopes.items[name];
    if (!*scope)
        *scope = scopes_add(
            scopes, (struct scope){.kind = name ? SCOPE_FUNCTION : SCOPE_UNKNOWN, .name = name});
    return *scope;
}

static uint32_t context_of(struct folded *folded, struct bytes stack) {
    uint32_t context = CCT_ROOT;
    for (size_t depth = 0;; depth++) {
        const uint8_t *end = memchr(stack.data, ';', stack.size);
        struct bytes name = end ? bytes_between(stack.data, end) : stack;
        if (depth == folded->last.count || folded->last.items[depth].name.size != name.size ||
            memcmp(folded->last.items[depth].name.data, name.data, name.size) != 0) {
            struct folded_frame frame = {name,
                                         cct_child(folded->tree, context, scope_of(folded, name))};
            folded->last.count = depth;
            array_push(&folded->last, frame);
        }
        context = folded->last.items[depth].context;
        if (!end)
            return context;
        stack = bytes_from(stack, name.size + 1);
    }
}

static bool read_stacks(struct folded *folded, struct lines *lines, struct profile *profile,
                        uint32_t metric, struct error *error) {
    size_t stacks = 0;
    bool has_two_counts = true;
    for (struct bytes line; next_stack(lines, &line);) {
        double count;
        if (!take_last_count(&line, &count)) {
            decoded_skip_line(folded->decoded, lines->number,
                              "expected a folded stack, FRAME;FRAME;... COUNT");
            continue;
        }
        stacks++;
        if (count != 0)
            profile_add_cost(profile, context_of(folded, bytes_trim(line)), metric, count);
        has_two_counts = has_two_counts && take_last_count(&line, &count) && line.size;
    }
    if (stacks > 1 && has_two_counts)
        return fail(error, "its stacks have two counts each; read each run by itself for hpc-diff");
    return stacks > 0 || fail(error, "it holds no stacks");
}

static bool decode(struct decoded *decoded, const char *path, struct bytes contents,
                   struct error *error) {
    (void)path;
    decoded_memory(decoded, 0, NULL);
    decoded_clear_metrics(decoded);
    struct profile *profile = decoded_add_profile(decoded);
    profile_set_string(profile, PROFILE_FORMAT, bytes_of_string("folded"));
    struct folded folded = {.decoded = decoded, .tree = &decoded->tree};
    struct lines lines = lines_over(contents);
    uint32_t metric;
    bool done = decoded_add_metric(decoded, "SAMPLES", METRIC_SHOWN, &metric, error) &&
                read_stacks(&folded, &lines, profile, metric, error);
    array_free(&folded.scopes);
    array_free(&folded.last);
    return done;
}

const struct input_format folded_format = {
    .recognizes = recognizes, .decode = decode, .lacks_ranks = true};
