#include "analysis/diagnosis/finding.h"

#include "base/file.h"
#include "base/shorten.h"

static void keep(struct findings *findings, const char **text) {
    if (*text)
        *text = names_get(&findings->strings, names_add(&findings->strings, *text));
}

void findings_add(struct findings *findings, struct finding finding) {
    keep(findings, &finding.rule);
    keep(findings, &finding.text);
    keep(findings, &finding.cause.function);
    keep(findings, &finding.cause.file);
    keep(findings, &finding.evidence.subject);
    for (size_t i = 0; i < QUESTION_OPTIONS; i++)
        keep(findings, &finding.evidence.words[i]);
    finding.evidence.metrics = NULL;
    array_push(findings, finding);
}

void findings_free(struct findings *findings) {
    names_free(&findings->strings);
    array_free(findings);
}

char *finding_command(const struct finding *finding) {
    struct buffer command = {0};
    buffer_add_text(&command, "hpc-report ");
    question_add_options(&command, &finding->evidence);
    return buffer_text(&command);
}

void buffer_add_seconds(struct buffer *text, double seconds) {
    int decimals = 0;
    if (seconds > 0 && seconds < 1)
        decimals = MIN(2 - (int)floor(log10(seconds)), 9);
    else if (seconds > 0 && seconds < 1000)
        decimals = 2;
    buffer_printf(text, "%.*f s", decimals, seconds);
}

void buffer_add_function(struct buffer *text, const char *name) {
    const size_t longest = 40;
    struct buffer shortened = {0};
    buffer_add_text(&shortened, name);
    name_shorten(&shortened, longest);
    buffer_add_text(text, buffer_text(&shortened));
    array_free(&shortened);
}

void buffer_add_cause(struct buffer *text, struct cause cause) {
    buffer_add_function(text, cause.function);
    /* The name of an OpenMP construct has its place, as in "!$omp do @app.f90:20". */
    if (cause.file && *cause.file && cause.line && !strstr(cause.function, " @"))
        buffer_printf(text, " (%s:%u)", path_base(cause.file), cause.line);
}

void buffer_add_stake(struct buffer *text, double seconds, double percent) {
    buffer_add_seconds(text, seconds);
    buffer_printf(text, " (%.0f%%)", percent);
}
