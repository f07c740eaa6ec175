#include "format/experiment/layout.h"

#include "base/file.h"
#include "base/text.h"

const char *const element_tags[ELEMENT_KINDS] = {TREE_TAG, "PF", "Pr", "Pr", "Pr", "L", "C", "S"};
const char *const figure_suffixes[FIGURES] = {"", ":num-src", ":accum2", "", ""};
const char *const form_words[FORMS] = {"derived-incr", "raw", "final"};
const char *const part_words[SUMMARY_PARTS] = {"inclusive", "exclusive"};
const char *const part_suffixes[SUMMARY_PARTS] = {" (I)", " (E)"};

/* hpcprof's formulas, but never NaN: not from a variance that rounding took below 0, nor on an
 * element without cost. Such an element then needs no N, which is most of hpcprof's file. */
#define MEAN "A / max(N, 1)"
#define DEVIATION "sqrt(max((B / max(N, 1)) - pow(" MEAN ", 2), 0))"
#define PER_MEAN " / max(abs(" MEAN "), pow(0.1, 300))"

const struct xml_statistic xml_statistics[STATISTICS] = {
    {"Sum", "Sum", XML_SUM, FIGURE_SUM, "sum(A, A)", "A"},
    {"Mean", "Mean", XML_STATISTICS, FIGURE_SUM, "sum(A, A)", MEAN},
    {"StdDev", "Standard deviation", XML_STATISTICS, FIGURE_SUM, "sum(A, A)", DEVIATION},
    {"CfVar", "Coefficient of variation", XML_STATISTICS, FIGURE_SUM, "sum(A, A)",
     DEVIATION PER_MEAN},
    {"%CfVar", "Coefficient of variation in percent", XML_PERCENT_CFVAR, FIGURE_SUM, "sum(A, A)",
     "(100 * " DEVIATION ")" PER_MEAN},
    {"Min", "Least non-zero value", XML_STATISTICS, FIGURE_LEAST, "min(A, A)", "A"},
    {"Max", "Maximum", XML_STATISTICS, FIGURE_GREATEST, "max(A, A)", "A"},
};

void add_module_suffix(struct buffer *name, const struct cct *tree, uint32_t module) {
    if (module)
        buffer_printf(name, " [%s]", path_base(cct_name(tree, module)));
}

bool is_joined_metric_db(const char *file_name) {
    return text_starts_with(file_name, "experiment") && text_ends_with(file_name, ".mdb");
}

/* Removes the last "-FIELD" from the text, and returns FIELD; empty if there is no dash. */
static struct bytes take_last_field(struct bytes *text) {
    const uint8_t *dash = memrchr(text->data, '-', text->size);
    if (!dash)
        return (struct bytes){text->data, 0};
    size_t kept = (size_t)(dash - text->data);
    struct bytes field = {dash + 1, text->size - kept - 1};
    text->size = kept;
    return field;
}

static bool parse_identity(struct thread_file_name *parsed, bool has_generation) {
    parsed->program = parsed->stem;
    if (has_generation)
        take_last_field(&parsed->program);
    struct bytes pid = take_last_field(&parsed->program);
    parsed->host = take_last_field(&parsed->program);
    struct bytes thread = take_last_field(&parsed->program);
    struct bytes rank = take_last_field(&parsed->program);
    return parse_unsigned(pid, 10, &parsed->pid) && parse_u32(thread, &parsed->thread) &&
           parse_u32(rank, &parsed->rank);
}

bool thread_file_name_parse(struct thread_file_name *parsed, const char *name, bool has_group) {
    *parsed = (struct thread_file_name){0};
    const char *extension = strrchr(name, '.');
    if (!extension)
        return false;
    struct bytes group = {(const uint8_t *)name, strcspn(name, ".")};
    if (has_group && name + group.size < extension && parse_u32(group, &parsed->group))
        name += group.size + 1;
    parsed->stem = (struct bytes){(const uint8_t *)name, (size_t)(extension - name)};
    return parse_identity(parsed, true) || parse_identity(parsed, false);
}
