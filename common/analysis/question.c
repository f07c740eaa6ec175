#include "analysis/question.h"

#include "analysis/answer.h"
#include "base/number.h"
#include "base/text.h"
#include "filter/window.h"

enum {
    MOST_CALLER_LEVELS = 100,
    MOST_BINS = 100000,
};

#define TAKES(option) (1U << (option))
#define TAKES_SEVERAL_METRICS TAKES(QUESTION_OPTIONS)
#define TAKES_COSTS (TAKES(ASK_METRIC) | TAKES(ASK_ACTIVITY) | TAKES(ASK_ROWS))
#define TAKES_BLAME (TAKES(ASK_BLAME) | TAKES(ASK_TIME))
#define TAKES_ROWS (TAKES_COSTS | TAKES_SEVERAL_METRICS | TAKES_BLAME | TAKES(ASK_THRESHOLD))
#define TAKES_SPREAD (TAKES(ASK_SORT) | TAKES(ASK_STATS) | TAKES(ASK_ACROSS))
#define TAKES_PATHS (TAKES(ASK_MATCH) | TAKES(ASK_DEPTH) | TAKES(ASK_LOOPS))
#define TAKES_TABLE (TAKES_ROWS | TAKES_SPREAD | TAKES(ASK_BY) | TAKES(ASK_MATCH))

static const struct question_type {
    const char *name, *argument, *help; /* of its option */
    question_answerer *answer;
    unsigned takes;
    enum run_needs needs; /* at least */
    bool needs_traces;
} types[QUESTION_KINDS] = {
    [QUESTION_OVERVIEW] = {.answer = answer_overview,
                           .takes = TAKES_COSTS,
                           .needs = RUN_WANTS_VALUES,
                           .needs_traces = true},
    [QUESTION_TABLE] = {.answer = answer_rows, .takes = TAKES_TABLE},
    [QUESTION_EFFICIENCY] = {"efficiency", NULL, "show elapsed time and the efficiencies",
                             answer_efficiency, .takes = TAKES(ASK_METRIC), .needs_traces = true},
    [QUESTION_TREE] = {"tree", NULL, "show the call tree", answer_rows,
                       .takes = TAKES_ROWS | TAKES_SPREAD | TAKES_PATHS | TAKES(ASK_BY)},
    [QUESTION_HOT_PATH] = {"hot-path", NULL, "follow the costliest calls", answer_rows,
                           .takes = TAKES_ROWS | TAKES_PATHS},
    [QUESTION_CALLERS] = {"callers", "REGEX", "show who calls the matching functions", answer_rows,
                          .takes = TAKES_ROWS | TAKES_SPREAD | TAKES(ASK_DEPTH) | TAKES(ASK_BY)},
    [QUESTION_IMBALANCE] = {"imbalance", NULL, "order by the greatest rank minus the mean",
                            answer_rows, TAKES_TABLE, .needs = RUN_NEEDS_VALUES},
    [QUESTION_SOURCE] = {"source", "FILE", "list FILE with the cost of each line", answer_source,
                         .takes = TAKES_COSTS | TAKES_SEVERAL_METRICS | TAKES_BLAME},
    [QUESTION_ASSEMBLY] = {"asm", "FUNCTION", "list its instructions with their cost",
                           answer_assembly, .takes = TAKES_COSTS},
    [QUESTION_TIMELINE] = {"timeline", NULL, "show what each rank does over time", answer_timeline,
                           TAKES(ASK_TIME) | TAKES(ASK_BINS) | TAKES(ASK_DEPTH) |
                               TAKES(ASK_ACROSS) | TAKES(ASK_ACTIVITY) | TAKES(ASK_ROWS),
                           RUN_NEEDS_PROFILES, .needs_traces = true},
    [QUESTION_GPU] = {"gpu", NULL, "show how busy the GPUs are, and with what", answer_gpu,
                      TAKES(ASK_METRIC) | TAKES(ASK_ROWS), .needs_traces = true},
    [QUESTION_MESSAGES] = {"messages", NULL, "show who sends how much to whom", answer_messages,
                           TAKES(ASK_ROWS), .needs = RUN_NEEDS_PROFILES},
};

#define VIEW_NAMES                                                                                 \
    "function, loop, line, file, module, group, variable, activity, call, rank or thread"

static const struct option_type {
    char letter;
    const char *name, *argument, *help;
} options[QUESTION_OPTIONS] = {
    [ASK_BLAME] = {0, "blame", NULL, "charge waiting to the code that is waited for"},
    [ASK_BY] = {0, "by", "ROWS[,rank|,thread]", VIEW_NAMES},
    [ASK_MATCH] = {0, "match", "REGEX", "keep to the matching names"},
    [ASK_ACTIVITY] = {0, "activity", "NAME", "count only the cost of this activity"},
    [ASK_METRIC] = {'m', "metric", "NAME", "show this metric (default: a time); repeatable"},
    [ASK_ROWS] = {'n', "rows", "N", "show N rows; 0 is all"},
    [ASK_TIME] = {0, "time", "FROM:TO", "keep the timeline or the blame to these seconds"},
    [ASK_BINS] = {0, "bins", "N", "divide the timeline into N steps"},
    [ASK_SORT] = {0, "sort", "exclusive|inclusive|name", "order the rows by this"},
    [ASK_STATS] = {0, "stats", NULL, "show mean, deviation, least and greatest"},
    [ASK_ACROSS] = {0, "across", "rank|thread", "take statistics over these"},
    [ASK_DEPTH] = {0, "depth", "N",
                   "show N levels of a tree or of callers; in a timeline, level N"},
    [ASK_THRESHOLD] = {0, "threshold", "PERCENT", "hide rows that cost less"},
    [ASK_LOOPS] = {0, "loops", NULL, "show loops in the tree or the hot path"},
};

question_answerer *question_answerer_of(enum question_kind kind) {
    return types[kind].answer;
}

bool question_takes_several_metrics(enum question_kind kind) {
    return types[kind].takes & TAKES_SEVERAL_METRICS;
}

static unsigned options_given(const struct question *question) {
    unsigned given = question->metrics && question->metrics->count > 1 ? TAKES_SEVERAL_METRICS : 0;
    for (unsigned option = 0; option < QUESTION_OPTIONS; option++)
        given |= question->words[option] ? TAKES(option) : 0;
    return given;
}

static bool fail_for_option(const struct question_type *type, unsigned option,
                            struct error *error) {
    if (option == QUESTION_OPTIONS)
        return fail(error, "--%s takes one metric", type->name);
    if (option == ASK_BY)
        return fail(error, "choose one of --by and --%s", type->name);
    if (type->name)
        return fail(error, "--%s does not go with --%s", options[option].name, type->name);
    struct buffer takers = {0};
    for (size_t kind = 0; kind < QUESTION_KINDS; kind++) {
        if (types[kind].takes & TAKES(option))
            buffer_printf(&takers, "%s--%s", takers.count ? " or " : "", types[kind].name);
    }
    error_set(error, "--%s goes with %s", options[option].name, buffer_text(&takers));
    array_free(&takers);
    return false;
}

/* Takes "function", "rank" or "function,rank". */
static bool interpret_by(const char *text, struct question_terms *terms, struct error *error) {
    static const char *const names[] = {"function", "loop",     "line", "file", "module", "group",
                                        "variable", "activity", "call", "rank", "thread"};
    const char *comma = strchr(text, ',');
    char *word = copy_bytes(text, strcspn(text, ","));
    int first = text_find(names, LENGTH(names), word);
    int second = comma ? text_find(names, LENGTH(names), comma + 1) : first;
    free(word);
    if (first < 0 || second < 0)
        return fail(error, "--by takes " VIEW_NAMES ", not '%s'", text);
    terms->by = (enum view_kind)MIN(first, second);
    terms->split = (enum view_kind)MAX(first, second);
    terms->is_split = comma != NULL;
    return !comma || (!view_lists_threads(terms->by) && view_lists_threads(terms->split)) ||
           fail(error, "of two words in --by, one must be rank or thread, as in function,rank");
}

static bool is_tree(const struct question *question) {
    return question->kind == QUESTION_TREE || question->kind == QUESTION_CALLERS;
}

/* A tree has its own rows, so --by can only split them. */
static bool split_tree(const struct question *question, struct question_terms *terms,
                       struct error *error) {
    if (!is_tree(question) || !question->words[ASK_BY])
        return true;
    if (!view_lists_threads(terms->by))
        return fail(error, "with --%s, --by takes rank or thread", types[question->kind].name);
    terms->by = VIEW_FUNCTION;
    terms->is_split = true;
    return true;
}

static bool interpret_as(const struct question *question, enum question_option option,
                         enum flag_type type, void *target, struct error *error) {
    struct flag flag = {0, options[option].name, options[option].argument, type, .target = target};
    return !question->words[option] || flag_parse(&flag, question->words[option], error);
}

static bool interpret_words(const struct question *question, struct question_terms *terms,
                            struct error *error) {
    const char *const *words = question->words;
    int sort = 0;
    int across = 0;
    bool done = (!words[ASK_BY] || interpret_by(words[ASK_BY], terms, error)) &&
                interpret_as(question, ASK_ROWS, FLAG_COUNT, &terms->rows, error) &&
                interpret_as(question, ASK_BINS, FLAG_COUNT, &terms->bins, error) &&
                interpret_as(question, ASK_DEPTH, FLAG_COUNT, &terms->depth, error) &&
                interpret_as(question, ASK_THRESHOLD, FLAG_NUMBER, &terms->threshold, error) &&
                interpret_as(question, ASK_SORT, FLAG_CHOICE, &sort, error) &&
                interpret_as(question, ASK_ACROSS, FLAG_CHOICE, &across, error);
    terms->sort = (enum sort_order)sort;
    terms->across = (enum across)across;
    return done && (parse_time_window(words[ASK_TIME] ? words[ASK_TIME] : ":", &terms->from,
                                      &terms->to, error) ||
                    fail_in(error, "--time"));
}

bool question_wants_spread(const struct question *question) {
    return question->words[ASK_STATS] || question->kind == QUESTION_IMBALANCE ||
           (question->words[ASK_ACROSS] && question->kind != QUESTION_TIMELINE);
}

static bool has_rows_by_set(const struct question_terms *terms) {
    return terms->is_split || view_lists_threads(terms->by);
}

/* What depends on the values of options, and not only on their being there. */
static bool check_terms(const struct question *question, const struct question_terms *terms,
                        struct error *error) {
    if (question->words[ASK_BLAME] && question->words[ASK_METRIC])
        return fail(error, "--blame shows a metric of its own, and takes no -m");
    if (question->words[ASK_TIME] && !question->words[ASK_BLAME] &&
        question->kind != QUESTION_TIMELINE)
        return fail(
            error,
            "--time goes with --timeline or --blame; hpc-filter --time serves other questions");
    if (question_wants_spread(question) && has_rows_by_set(terms))
        return fail(
            error, "--stats, --across and --imbalance do not go with rows for each rank or thread");
    if (is_tree(question) && question->words[ASK_SORT] && terms->sort == SORT_EXCLUSIVE)
        return fail(error, "trees are ordered by inclusive cost or by name");
    if (question->kind == QUESTION_CALLERS && terms->depth > MOST_CALLER_LEVELS)
        return fail(error, "--callers shows at most %d levels", MOST_CALLER_LEVELS);
    if (terms->bins > MOST_BINS)
        return fail(error, "--bins takes at most %d", MOST_BINS);
    const char *regex =
        question->kind == QUESTION_CALLERS ? question->subject : question->words[ASK_MATCH];
    struct pattern pattern;
    if (regex && !pattern_compile(&pattern, regex, error))
        return false;
    if (regex)
        pattern_free(&pattern);
    return true;
}

bool question_interpret(const struct question *question, struct question_terms *terms,
                        struct error *error) {
    const struct question_type *type = &types[question->kind];
    unsigned refused = options_given(question) & ~type->takes;
    *terms = (struct question_terms){0};
    if (refused)
        return fail_for_option(type, (unsigned)__builtin_ctz(refused), error);
    return interpret_words(question, terms, error) && split_tree(question, terms, error) &&
           check_terms(question, terms, error);
}

void question_add_needs(const struct question *question, struct run_request *request) {
    const struct question_type *type = &types[question->kind];
    struct question_terms terms;
    struct error impossible;
    question_interpret(question, &terms, &impossible);
    enum run_needs needs = type->needs;
    if (question_wants_spread(question) || has_rows_by_set(&terms))
        needs = RUN_NEEDS_VALUES;
    else if (question->words[ASK_BLAME])
        needs = RUN_NEEDS_PROFILES;
    else if (question->is_for_data && type->takes & TAKES(ASK_STATS))
        needs = RUN_WANTS_VALUES;
    request->needs = MAX(request->needs, needs);
    request->keeps_traces |= type->needs_traces || question->words[ASK_BLAME];
}

static void add_option(struct buffer *text, size_t start, char letter, const char *name,
                       const char *argument) {
    if (text->count > start)
        buffer_add_u8(text, ' ');
    if (letter)
        buffer_printf(text, "-%c", letter);
    else
        buffer_printf(text, "--%s", name);
    if (argument) {
        buffer_add_u8(text, ' ');
        buffer_add_shell_word(text, argument);
    }
}

void question_add_options(struct buffer *text, const struct question *question) {
    size_t start = text->count;
    if (types[question->kind].name)
        add_option(text, start, 0, types[question->kind].name, question->subject);
    for (size_t i = 0; i < QUESTION_OPTIONS; i++) {
        if (question->words[i])
            add_option(text, start, options[i].letter, options[i].name,
                       options[i].argument ? question->words[i] : NULL);
    }
    for (size_t i = 1; question->metrics && i < question->metrics->count; i++)
        add_option(text, start, options[ASK_METRIC].letter, NULL, question->metrics->items[i]);
}

static struct flag flag_of(struct option_type option, const char **text, bool *is_given) {
    return (struct flag){option.letter,
                         option.name,
                         option.argument,
                         option.argument ? FLAG_TEXT : FLAG_SWITCH,
                         option.argument ? (void *)text : is_given,
                         option.help};
}

void question_flags_init(struct question_flags *flags) {
    struct flag *next = flags->list;
    for (size_t i = 0; i < QUESTION_KINDS; i++) {
        if (types[i].name)
            *next++ =
                flag_of((struct option_type){0, types[i].name, types[i].argument, types[i].help},
                        &flags->subjects[i], &flags->kinds[i]);
    }
    for (size_t i = 0; i < QUESTION_OPTIONS; i++)
        next[i] = flag_of(options[i], &flags->words[i], &flags->switches[i]);
    next[ASK_METRIC].type = FLAG_LIST;
    next[ASK_METRIC].target = &flags->metrics;
}

bool question_flags_take(const struct question_flags *flags, bool allows_overview,
                         struct question *question, struct error *error) {
    *question = (struct question){.metrics = &flags->metrics};
    for (size_t i = 0; i < QUESTION_OPTIONS; i++)
        question->words[i] = flags->switches[i] ? "" : flags->words[i];
    question->words[ASK_METRIC] = flags->metrics.count ? flags->metrics.items[0] : NULL;
    for (enum question_kind kind = 0; kind < QUESTION_KINDS; kind++) {
        if (!flags->kinds[kind] && !flags->subjects[kind])
            continue;
        if (question->kind != QUESTION_OVERVIEW)
            return fail(error, "choose one of --%s and --%s", types[question->kind].name,
                        types[kind].name);
        question->kind = kind;
        question->subject = flags->subjects[kind];
    }
    bool has_pattern = flags->metrics.count && metric_name_is_pattern(flags->metrics.items[0]);
    if (question->kind == QUESTION_OVERVIEW &&
        (!allows_overview || has_pattern ||
         options_given(question) & ~types[QUESTION_OVERVIEW].takes))
        question->kind = QUESTION_TABLE;
    struct question_terms terms;
    return question_interpret(question, &terms, error);
}
