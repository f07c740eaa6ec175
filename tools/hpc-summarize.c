/* hpc-summarize: propagates each profile's costs, and appends their statistics to the stream. */
#include "base/hash.h"
#include "metric/summary_options.h"
#include "stream/reader.h"
#include "stream/writer.h"

static struct {
    struct stream_output output;
    bool drops_profiles;
} given;

static struct summary_options options;

static const struct flag flags[] = {
    DROP_PROFILES_FLAG(&given.drops_profiles),
    STREAM_OUTPUT_FLAGS(&given.output),
    {0},
};

static const struct command command = {
    .name = "hpc-summarize",
    .operands = "[STREAM...]",
    .summary = "Add the statistics of inclusive and exclusive cost over all profiles.",
    .flags = flags,
    .sets = FLAG_SETS(&options.flags),
};

static struct dataset dataset;
static struct propagation propagation;

/* Tells whether all profiles that measure anything have the same list of metrics. */
static struct {
    uint64_t hash;
    bool differ;
} metric_lists;

static void compare_metric_list(const struct profile *profile) {
    if (profile->metrics.count == 0)
        return;
    struct bytes list = {(const uint8_t *)profile->metrics.items,
                         profile->metrics.count * sizeof *profile->metrics.items};
    uint64_t hash = hash_bytes(list, 0);
    metric_lists.differ |= metric_lists.hash && hash != metric_lists.hash;
    metric_lists.hash = hash;
}

static bool summarize(struct profile *profile, void *writer, struct error *error) {
    compare_metric_list(profile);
    propagation_run(&propagation, &dataset.tree, &dataset.metrics, profile);
    summaries_count_profile(&dataset.summaries, &dataset.metrics, profile);
    if (profile->is_sum)
        summaries_add_sums(&dataset.summaries, &propagation, profile);
    else
        summaries_add_cells(&dataset.summaries, &propagation);
    return given.drops_profiles || stream_writer_profile(writer, profile, error);
}

/* An operand that has no sums would pass for 0. */
static bool check_operands(const struct formula *formula, struct error *error) {
    for (size_t i = 0; i < formula->steps.count; i++) {
        const struct formula_step *step = &formula->steps.items[i];
        if (step->operation == FORMULA_METRIC &&
            !metric_adds_up(metrics_get(&dataset.metrics, step->metric)))
            return fail(error, "'%s' does not add up, so it has no sums", step->name);
    }
    return true;
}

/* Metrics are numbered as they come, and hpc-read --shard mixes up the order of the profiles. */
static bool check_positions(const struct formula *formula, struct error *error) {
    bool is_mixed_up = false;
    for (size_t i = 0; i < dataset.measurements.count; i++) {
        const struct measurement *part = &dataset.measurements.items[i];
        is_mixed_up |= part->shard_count > 1 && !part->is_block;
    }
    if (formula->has_positions && is_mixed_up && metric_lists.differ)
        return fail(error, "these profiles differ in their metrics, so after --shard #N may mean "
                           "another than in the whole; name the metric, or use --block");
    return true;
}

/* Only at the end of the stream are all of its metrics known. */
static void derive(const char *definition) {
    size_t equals = strcspn(definition, "=");
    struct formula formula;
    struct error error;
    if (!formula_bind(&formula, definition + equals + 1, &dataset.metrics, &error) ||
        !check_operands(&formula, &error) || !check_positions(&formula, &error))
        die_with("--derive '%s': %s", definition, error.message);
    struct buffer text = {0};
    formula_add_text(&text, &formula, NULL, NULL);
    size_t length = equals;
    while (length > 1 && definition[length - 1] == ' ')
        length--;
    char *name = copy_bytes(definition, length);
    struct metric metric = {
        .name = name, .formula = buffer_text(&text), .period = 1, .visibility = METRIC_SHOWN};
    uint32_t id;
    if (!metrics_add(&dataset.metrics, &metric, &id, &error))
        die_with("--derive '%s': %s", definition, error.message);
    free(name);
    array_free(&text);
    formula_free(&formula);
}

int main(int argc, char **argv) {
    summary_options_init(&options);
    struct error error;
    struct stream_request request = {.paths = options_parse(&command, argc, argv),
                                     .needs = STAGE_MERGE | STAGE_OVERLAY,
                                     .skips_summaries = true};
    dataset_init(&dataset);
    struct stream_reader *reader = stream_reader_open(&request, &dataset, &error);
    if (!reader)
        die(&error);
    unsigned stages =
        dataset.stages | STAGE_SUMMARIZE | (given.drops_profiles ? STAGE_DROP_PROFILES : 0);
    if (given.drops_profiles && stages & STAGE_TRACE_REWRITE)
        die_with("--drop-profiles would cut off the traces that hpc-trace-rewrite has written");
    struct stream_writer *writer =
        stream_writer_open(&given.output, &dataset, &dataset.tree, stages, &error);
    if (!writer || !stream_reader_visit(reader, summarize, writer, &error))
        die(&error);
    for (size_t i = 0; i < options.formulas.count; i++)
        derive(options.formulas.items[i]);
    if (!stream_writer_close(writer, &error))
        die(&error);
    stream_reader_close(reader);
    return EXIT_SUCCESS;
}
