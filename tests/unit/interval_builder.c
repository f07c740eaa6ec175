/* The builder behind the readers of OTF2, PyTorch and Nsight Systems. */
#include "check.h"

#include "cct/placeholder.h"
#include "format/decoded.h"
#include "format/intervals.h"
#include "format/trace_cursor.h"

#include <math.h>

static struct decoded input;
static struct intervals intervals;

static uint32_t function(const char *name) {
    return scopes_add_named(&input.scopes, SCOPE_FUNCTION, bytes_of_string(name));
}

static bool has_cost(const struct profile *profile, uint32_t context, enum interval_metric metric,
                     double expected) {
    double sum = 0;
    for (size_t i = 0; i < profile->values.count; i++) {
        struct value value = profile->values.items[i];
        if (value.context == context && value.metric == intervals.metrics[metric])
            sum += value.cost;
    }
    return fabs(sum - expected) <= 1e-12 * expected;
}

static void check_trace(const struct profile *profile, const struct trace_record *expected,
                        size_t count) {
    struct trace_cursor cursor = trace_cursor_of(profile);
    struct trace_reader reader = {0};
    struct error error;
    CHECK(trace_next(&reader, &cursor, 0, &error));
    CHECK(reader.part.count == count);
    CHECK(memcmp(reader.part.records, expected, count * sizeof *expected) == 0);
    trace_reader_free(&reader);
}

static void check_enter_and_leave(void) {
    struct interval_thread thread = {0};
    uint32_t outer = interval_enter(&intervals, &thread, 100, CCT_ROOT, function("main"));
    uint32_t inner = interval_enter(&intervals, &thread, 110, outer, function("solve"));
    interval_leave(&thread, 140);
    CHECK(interval_enter(&intervals, &thread, 135, outer, function("solve")) == inner);
    interval_leave(&thread, 150);
    struct profile *profile = decoded_add_profile(&input);
    interval_thread_finish(&intervals, &thread, profile);
    CHECK(has_cost(profile, outer, INTERVAL_TIME, 10e-9));
    CHECK(has_cost(profile, inner, INTERVAL_TIME, 40e-9));
    CHECK(has_cost(profile, inner, INTERVAL_VISITS, 2));
    CHECK(profile->span.start == 100 && profile->span.end == 150);
    const struct trace_record trace[] = {{100, outer}, {110, inner}, {140, inner}, {150, CCT_ROOT}};
    check_trace(profile, trace, LENGTH(trace));
}

static void check_whole_intervals_and_launches(void) {
    struct interval_thread host = {0};
    struct interval_thread stream = {0};
    uint32_t step = interval_add(&intervals, &host, (struct time_span){10, 50},
                                 interval_context_at(&host, 10), function("step"));
    uint32_t call = interval_add(&intervals, &host, (struct time_span){20, 55},
                                 interval_context_at(&host, 20), function("launch"));
    uint32_t next = interval_add(&intervals, &host, (struct time_span){50, 60},
                                 interval_context_at(&host, 50), function("next"));
    CHECK(cct_parent(&input.tree, call) == step && cct_parent(&input.tree, next) == CCT_ROOT);
    struct device_operation operations[] = {
        {DEVICE_KERNEL, {30, 90}, function("gemm"), .launcher = &host, .call = call},
        {DEVICE_COPY_IN, {40, 45}, .bytes = 4096},
    };
    uint32_t kernel = interval_launch(&intervals, &stream, &operations[0]);
    uint32_t copy = interval_launch(&intervals, &stream, &operations[1]);
    uint32_t placeholder = cct_parent(&input.tree, kernel);
    CHECK(cct_scope(&input.tree, placeholder)->address == PLACEHOLDER_CODE("GPUKernl"));
    CHECK(cct_parent(&input.tree, placeholder) == call);

    struct profile *profile = decoded_add_profile(&input);
    interval_thread_finish(&intervals, &host, profile);
    CHECK(has_cost(profile, call, INTERVAL_TIME, 30e-9));
    CHECK(has_cost(profile, kernel, INTERVAL_KERNEL_TIME, 60e-9));
    profile = decoded_add_profile(&input);
    interval_thread_finish(&intervals, &stream, profile);
    CHECK(has_cost(profile, copy, INTERVAL_BYTES_IN, 4096));
    CHECK(has_cost(profile, kernel, INTERVAL_TIME, 0));
    const struct trace_record trace[] = {{30, kernel}, {40, copy}, {45, kernel}, {90, CCT_ROOT}};
    check_trace(profile, trace, LENGTH(trace));
}

int main(void) {
    struct error error;
    decoded_init(&input);
    CHECK(intervals_init(&intervals, &input.tree, &input.metrics, true, &error));
    check_enter_and_leave();
    check_whole_intervals_and_launches();
    decoded_free(&input);
    return 0;
}
