#include "analysis/diagnosis/findings.h"

#include "analysis/diagnosis/losses.h"
#include "analysis/diagnosis/scalar_loops.h"
#include "analysis/diagnosis/setup.h"
#include "analysis/gpu/gpu_findings.h"

static finder *const finders[] = {
    find_losses,
    find_gpu_losses,
    find_scalar_loops,
    find_gaps_in_cycles,
};

static int compare_findings(const void *left, const void *right) {
    const struct finding *a = left;
    const struct finding *b = right;
    if (a->is_about_setup != b->is_about_setup)
        return COMPARE(b->is_about_setup, a->is_about_setup);
    if (a->is_remark != b->is_remark)
        return COMPARE(a->is_remark, b->is_remark);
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
