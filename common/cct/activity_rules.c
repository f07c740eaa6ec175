#include "cct/activity_rules.h"

#include "base/file.h"
#include "base/lines.h"
#include "base/text.h"

#include <strings.h>

const char *const mpi_kind_names[MPI_KINDS] = {"other",      "collective", "point-to-point",
                                               "completion", "I/O",        "start-up"};

const char *activity_name(const struct activity_rules *rules, unsigned activity) {
    static const char *const names[BUILT_IN_ACTIVITIES] = {
        "compute", "MPI", "communication", "GPU", "OpenMP", "I/O", "memory", "waiting"};
    if (activity < BUILT_IN_ACTIVITIES)
        return names[activity];
    return rules->own_names.items[activity - BUILT_IN_ACTIVITIES];
}

int activity_find(const struct activity_rules *rules, const char *name) {
    for (unsigned activity = 0; activity < activity_count(rules); activity++) {
        if (strcasecmp(activity_name(rules, activity), name) == 0)
            return (int)activity;
    }
    return strcasecmp(name, "IO") == 0 ? ACTIVITY_IO : -1;
}

static bool find_or_add_activity(struct activity_rules *rules, const char *name, uint8_t *activity,
                                 struct error *error) {
    if (activity_find(rules, name) < 0) {
        if (activity_count(rules) == MOST_ACTIVITIES)
            return fail(error, "there can be at most %d activities", MOST_ACTIVITIES);
        string_list_add(&rules->own_names, name);
    }
    *activity = (uint8_t)activity_find(rules, name);
    return true;
}

static bool add_rule(struct activity_rules *rules, struct bytes line, struct error *error) {
    static const char *const subjects[] = {"function", "module", "file"};
    char *name = text_copy(take_word(&line));
    char *subject = text_copy(take_word(&line));
    char *text = text_copy(bytes_trim(line));
    struct user_rule rule = {.pattern = allocate(1, sizeof *rule.pattern)};
    while (rule.subject < LENGTH(subjects) && strcasecmp(subject, subjects[rule.subject]) != 0)
        rule.subject++;
    if (strcasecmp(name, "own-code") == 0)
        rule.origin = ORIGIN_OWN;
    else if (strcasecmp(name, "library-code") == 0)
        rule.origin = ORIGIN_LIBRARY;
    bool done = *text && rule.subject < LENGTH(subjects);
    if (!done)
        error_set(error, "a rule is ACTIVITY function|module|file PATTERN");
    done = done && (rule.origin || find_or_add_activity(rules, name, &rule.activity, error)) &&
           pattern_compile(rule.pattern, text, error);
    if (done)
        array_push(&rules->list, rule);
    else
        free(rule.pattern);
    free(name);
    free(subject);
    free(text);
    return done;
}

bool activity_rules_read(struct activity_rules *rules, const char *path, struct error *error) {
    struct buffer text = {0};
    bool done = file_check_text(path, error) && file_read(path, &text, error);
    struct lines lines = lines_over(buffer_bytes(&text));
    for (struct bytes line; done && lines_next(&lines, &line);) {
        if (line.data[0] != '#' && !add_rule(rules, line, error))
            done = fail_in(error, "%s: line %zu", path, lines.number);
    }
    array_free(&text);
    return done;
}

void activity_rules_free(struct activity_rules *rules) {
    for (size_t i = 0; i < rules->list.count; i++) {
        pattern_free(rules->list.items[i].pattern);
        free(rules->list.items[i].pattern);
    }
    array_free(&rules->list);
    string_list_free(&rules->own_names);
}

static const struct user_rule *first_rule(const struct activity_rules *rules,
                                          struct rule_subjects subjects, bool gives_origin) {
    for (size_t i = 0; i < rules->list.count; i++) {
        const struct user_rule *rule = &rules->list.items[i];
        const char *texts[] = {subjects.function, path_base(subjects.module), subjects.file};
        const char *subject = texts[rule->subject];
        if ((rule->origin != 0) == gives_origin && *subject &&
            pattern_matches(rule->pattern, subject))
            return rule;
    }
    return NULL;
}

int activity_rules_apply(const struct activity_rules *rules, struct rule_subjects subjects) {
    const struct user_rule *rule = first_rule(rules, subjects, false);
    return rule ? rule->activity : -1;
}

enum code_origin activity_rules_origin(const struct activity_rules *rules,
                                       struct rule_subjects subjects) {
    const struct user_rule *rule = first_rule(rules, subjects, true);
    return rule ? rule->origin : ORIGIN_UNKNOWN;
}
