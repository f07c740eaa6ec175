#include "analysis/diagnosis/findings.h"

#include "analysis/diagnosis/losses.h"

static bool find_copies(const struct evidence *evidence, struct findings *findings,
                        struct error *error) {
    const double least_percent = 25;
    const double least_seconds = 0.1;
    const struct gpu_times *gpu = evidence->gpu;
    (void)error;
    if (!gpu || gpu->copies + gpu->kernels < least_seconds)
        return true;
    double percent = percent_of(gpu->copies, gpu->copies + gpu->kernels);
    if (!(percent >= least_percent))
        return true;
    char *text = format_string("Copies take %.0f%% of the GPU's time", percent);
    struct question calls = {QUESTION_TABLE, .words = {[ASK_BY] = "call", [ASK_METRIC] = "GPUOP"}};
    findings_add(findings, (struct finding){"gpu-copies", text, .seconds = gpu->copies,
                                            .percent = percent, .evidence = calls});
    free(text);
    return true;
}

static finder *const finders[] = {
    find_losses,
    find_copies,
};

static int compare_findings(const void *left, const void *right) {
    const struct finding *a = left;
    const struct finding *b = right;
    if (a->is_about_setup != b->is_about_setup)
        return COMPARE(b->is_about_setup, a->is_about_setup);
    return a->percent != b->percent ? COMPARE(b->percent, a->percent) : strcmp(a->text, b->text);
}

bool findings_list(struct findings *findings, const struct evidence *evidence,
                   struct error *error) {
    for (size_t i = 0; i < LENGTH(finders); i++) {
        if (!finders[i](evidence, findings, error))
            return false;
    }
    array_sort(findings, compare_findings);
    findings->count = MIN(findings->count, MOST_FINDINGS);
    return true;
}
