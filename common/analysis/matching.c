#include "analysis/matching.h"

#include "base/file.h"
#include "base/text.h"
#include "cct/made_up_names.h"
#include "metric/choice.h"

#include <ctype.h>
#include <strings.h>

static const struct metric *metric_of(const struct run *run, uint32_t id) {
    return metrics_get(&run->dataset.metrics, id);
}

static bool are_alike(const struct metric *a, const struct metric *b) {
    size_t stem = metric_stem_length(a->name);
    if (metric_seconds(a) == 0 || metric_seconds(b) == 0)
        return strcasecmp(a->name, b->name) == 0 && metric_adds_up(b);
    return stem == metric_stem_length(b->name) && strncasecmp(a->name, b->name, stem) == 0;
}

static bool find_alike(const struct run *run, const struct metric *wanted, uint32_t *id) {
    if (metrics_find(&run->dataset.metrics, wanted->name, id))
        return metric_adds_up(metric_of(run, *id));
    for (*id = 0; *id < metrics_count(&run->dataset.metrics); ++*id) {
        if (are_alike(wanted, metric_of(run, *id)))
            return true;
    }
    return false;
}

static bool choose(const struct run *run, const char *label, const char *name, uint32_t *id,
                   struct error *error) {
    return metrics_choose(&run->dataset.metrics, name, run->totals.items, id, error) ||
           fail_in(error, "%s", label);
}

bool match_metrics(const struct run runs[SIDES], const char *const labels[SIDES],
                   const struct string_list *names, uint32_t metrics[SIDES], struct error *error) {
    bool is_chosen[SIDES];
    for (size_t side = SIDES; side-- > 0;) {
        const char *name = names->count ? names->items[MIN(side, names->count - 1)] : NULL;
        is_chosen[side] = choose(&runs[side], labels[side], name, &metrics[side], error);
    }
    for (size_t side = 0; side < SIDES && names->count < SIDES; side++) {
        uint32_t alike;
        if (is_chosen[side] &&
            find_alike(&runs[!side], metric_of(&runs[side], metrics[side]), &alike)) {
            metrics[!side] = alike;
            return true;
        }
    }
    if (!is_chosen[SIDE_A] || !is_chosen[SIDE_B])
        return false;
    const struct metric *a = metric_of(&runs[SIDE_A], metrics[SIDE_A]);
    const struct metric *b = metric_of(&runs[SIDE_B], metrics[SIDE_B]);
    if (names->count < SIDES)
        return fail(error, "%s measures '%s' and %s '%s'; to compare these, give -m for each",
                    labels[SIDE_A], a->name, labels[SIDE_B], b->name);
    return (metric_seconds(a) == 0) == (metric_seconds(b) == 0) ||
           fail(error, "only one of '%s' and '%s' is a time", a->name, b->name);
}

/* The length of a suffix such as ".isra.0" at `at`, which a compiler gives to some copies of a
 * function and numbers anew in every build; or 0. */
static size_t clone_suffix(const char *at) {
    static const char *const words[] = {".isra", ".constprop", ".part",       ".cold",
                                        ".llvm", ".lto_priv",  ".localalias", ".specialized"};
    bool is_bracketed = text_starts_with(at, " [clone .");
    const char *end = at + (is_bracketed ? strlen(" [clone ") : 0);
    for (size_t i = 0; *end == '.' && i < LENGTH(words); i++) {
        if (!text_starts_with(end, words[i]))
            continue;
        end += strlen(words[i]);
        while (end[0] == '.' && isdigit((unsigned char)end[1]))
            end += 1 + strspn(end + 1, "0123456789");
        if (is_bracketed)
            return *end == ']' ? (size_t)(end + 1 - at) : 0;
        return !*end || *end == '.' ? (size_t)(end - at) : 0;
    }
    return 0;
}

/* Addresses move with every build, so all nameless code of a module is one function. A library's
 * version moves too, and so does the hash that names a copy of the vDSO. */
static void add_nameless(struct buffer *name, const char *module) {
    const char *base = strstr(module, "vdso") ? "vdso" : path_base(module);
    const char *version = strstr(base, ".so.");
    buffer_add_text(name, UNKNOWN_PROCEDURE " in ");
    buffer_add(name, base, version ? (size_t)(version - base) + strlen(".so") : strlen(base));
}

static void add_lasting_name(struct buffer *name, const struct place *function,
                             const struct scope *scope) {
    if (scope->module && (!scope->name || procedure_name_is_made_up(function->name))) {
        add_nameless(name, function->module);
        return;
    }
    for (const char *at = function->name; *at;) {
        size_t suffix = at > function->name ? clone_suffix(at) : 0;
        if (at > function->name && at[0] == '@' && (at[1] == '@' || text_starts_with(at, "@GLIBC")))
            break; /* a symbol's version */
        buffer_add(name, at, suffix ? 0 : 1);
        at += MAX(suffix, 1);
    }
}

/* Each release of HPCToolkit wraps other calls, under other names. */
static bool is_measuring_library(const char *module) {
    const char *base = path_base(module);
    return text_starts_with(base, "libhpcrun") || text_starts_with(base, "libmonitor.");
}

void match_functions(struct run *run, struct names *names, bool hides_measurement) {
    uint32_t *joined = allocate(run->functions.count, sizeof *joined);
    struct id_map first_of_name = {0};
    struct buffer name = {0};
    for (uint32_t id = 1; id < run->functions.count; id++) {
        struct place *function = &run->functions.items[id];
        if (hides_measurement && is_measuring_library(function->module))
            continue;
        name.count = 0;
        add_lasting_name(&name, function,
                         scopes_get(&run->dataset.scopes, run->frames.list.items[id].scope));
        uint32_t name_id = names_add_bytes(names, buffer_bytes(&name));
        uint32_t *first = id_map_place(&first_of_name, name_id);
        if (*first == 0)
            *first = id;
        joined[id] = *first;
        function->name = names_get(names, name_id);
        struct place *shown = &run->functions.items[*first];
        if (is_measuring_library(shown->module) || (shown->is_inlined && !function->is_inlined))
            *shown = *function;
    }
    for (size_t scope = 0; scope < run->frames.of_scope.count; scope++)
        run->frames.of_scope.items[scope] = joined[run->frames.of_scope.items[scope]];
    free(joined);
    id_map_free(&first_of_name);
    array_free(&name);
}
