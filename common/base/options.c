#include "base/options.h"

#include "base/number.h"
#include "base/output.h"
#include "base/output_guard.h"
#include "base/text.h"
#include "base/workers.h"

#include <assert.h>
#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <signal.h>
#include <unistd.h>

enum {
    HELP_COLUMN = 28,
    FIRST_LONG_CODE = 256,
    MOST_JOBS = 1024,
};

/* One name on the command line. */
struct spelling {
    char letter;
    const char *name;
    const struct flag *flag;
    struct flag_set *set;           /* NULL for the command's own flags */
    const struct flag_alias *alias; /* or NULL */
    const char *value;              /* the one given so far, if the flag takes only one */
};

struct option_parser {
    const struct command *command;
    ARRAY(struct flag_set *) sets;
    ARRAY(struct spelling) spellings;
    ARRAY(struct option) long_options; /* in the same order */
    struct buffer letters;
};

static struct { bool quiet, verbose, help, version; } asked;

static const struct flag common_flags[] = {
    {'q', "quiet", NULL, FLAG_SWITCH, &asked.quiet, "print no warnings"},
    {'v', "verbose", NULL, FLAG_SWITCH, &asked.verbose, "say what is being done"},
    {'h', "help", NULL, FLAG_SWITCH, &asked.help, "print this help"},
    {'V', "version", NULL, FLAG_SWITCH, &asked.version, "print the version"},
    {0},
};

static const struct flag *find_flag(const struct flag *flags, const char *name) {
    for (const struct flag *flag = flags; flag->name; flag++) {
        if (strcmp(flag->name, name) == 0)
            return flag;
    }
    return NULL;
}

static struct spelling *find_name(const struct option_parser *parser, const char *name) {
    for (size_t i = 0; i < parser->spellings.count; i++) {
        if (strcmp(parser->spellings.items[i].name, name) == 0)
            return &parser->spellings.items[i];
    }
    return NULL;
}

static const struct spelling *find_code(const struct option_parser *parser, int code) {
    for (size_t i = 0; i < parser->spellings.count; i++) {
        if (parser->long_options.items[i].val == code)
            return &parser->spellings.items[i];
    }
    return NULL;
}

static const char *argument_of(const struct spelling *spelling) {
    return spelling->alias && spelling->alias->value ? NULL : spelling->flag->argument;
}

static bool takes_level(const struct option_parser *parser, const struct spelling *spelling) {
    return parser->command->takes_verbosity_level && spelling->flag->target == &asked.verbose;
}

static void add_spelling(struct option_parser *parser, struct spelling spelling) {
    const struct spelling *namesake = find_name(parser, spelling.name);
    if (namesake && (!namesake->set || strcmp(namesake->flag->help, spelling.flag->help) == 0))
        return;
    if (!namesake && find_code(parser, spelling.letter))
        spelling.letter = 0;
    int code = spelling.letter ? spelling.letter : FIRST_LONG_CODE + (int)parser->spellings.count;
    if (namesake) /* of another set: this one is only for --help */
        code = parser->long_options.items[namesake - parser->spellings.items].val;
    int takes = argument_of(&spelling) ? required_argument : no_argument;
    if (spelling.letter)
        buffer_printf(&parser->letters, "%c%s", spelling.letter, takes ? ":" : "");
    if (takes_level(parser, &spelling))
        takes = optional_argument;
    array_push(&parser->spellings, spelling);
    array_push(&parser->long_options, (struct option){spelling.name, takes, NULL, code});
}

static void add_flags(struct option_parser *parser, const struct flag *flags,
                      struct flag_set *set) {
    for (const struct flag *flag = flags; flag && flag->name; flag++) {
        add_spelling(parser, (struct spelling){flag->letter, flag->name, flag, .set = set});
        if (flag->type == FLAG_JOBS)
            *(unsigned *)flag->target = workers_default_jobs();
    }
}

static void add_sets(struct option_parser *parser, struct flag_set *const *sets) {
    for (; sets && *sets; sets++) {
        array_push(&parser->sets, *sets);
        add_flags(parser, (*sets)->flags, *sets);
    }
}

static void parser_init(struct option_parser *parser, const struct command *command) {
    *parser = (struct option_parser){.command = command};
    /* The digits of -v2 come as options of their own. */
    buffer_add_text(&parser->letters, command->runs_a_program ? "+" : "");
    buffer_add_text(&parser->letters, command->takes_verbosity_level ? ":0123456789" : ":");
    add_flags(parser, command->leading_flags, NULL);
    add_flags(parser, command->flags, NULL);
    add_flags(parser, common_flags, NULL);
    add_sets(parser, command->sets);
    add_sets(parser, command->alternatives);
    for (const struct flag_alias *alias = command->aliases; alias && alias->name; alias++) {
        const struct flag *flag = find_name(parser, alias->flag_name)->flag;
        add_spelling(parser, (struct spelling){alias->letter, alias->name, flag, .alias = alias});
    }
    array_push(&parser->long_options, (struct option){0});
}

static void parser_free(struct option_parser *parser) {
    array_free(&parser->sets);
    array_free(&parser->spellings);
    array_free(&parser->long_options);
    array_free(&parser->letters);
}

static void add_help_line(struct buffer *text, const struct spelling *spelling) {
    const struct flag_alias *alias = spelling->alias;
    size_t start = text->count;
    if (spelling->letter)
        buffer_printf(text, "  -%c, --%s", spelling->letter, spelling->name);
    else
        buffer_printf(text, "      --%s", spelling->name);
    if (argument_of(spelling))
        buffer_printf(text, " %s", argument_of(spelling));
    int gap = HELP_COLUMN - (int)(text->count - start);
    buffer_printf(text, "%s%*s", gap < 2 ? "\n" : "", gap < 2 ? HELP_COLUMN : gap, "");
    if (!alias)
        buffer_printf(text, "%s\n", spelling->flag->help);
    else if (alias->value)
        buffer_printf(text, "the same as --%s %s\n", alias->flag_name, alias->value);
    else
        buffer_printf(text, "the same as --%s\n", alias->flag_name);
}

/* The command whose manual page describes the option. */
static const char *owner_of(const struct option_parser *parser, const struct spelling *spelling) {
    return spelling->set ? spelling->set->owner : parser->command->name;
}

static void add_help(struct buffer *text, const struct option_parser *parser) {
    const struct command *command = parser->command;
    const struct spelling *spellings = parser->spellings.items;
    buffer_printf(text, "Usage: %s [OPTION...] %s\n%s\n\n", command->name, command->operands,
                  command->summary);
    for (int is_common = 0; is_common < 2; is_common++) {
        for (size_t i = 0; i < parser->spellings.count; i++) {
            if (strcmp(owner_of(parser, &spellings[i]), command->name) == 0 &&
                is_common == !!find_flag(common_flags, spellings[i].name))
                add_help_line(text, &spellings[i]);
        }
    }
    const char *heading = command->name;
    for (size_t i = 0; i < parser->spellings.count; i++) {
        const char *owner = owner_of(parser, &spellings[i]);
        if (strcmp(owner, command->name) == 0)
            continue;
        if (strcmp(owner, heading) != 0)
            buffer_printf(text, "\nAs for %s(1):\n", owner);
        heading = owner;
        add_help_line(text, &spellings[i]);
    }
    buffer_printf(text, "\nSee %s(1).\n", command->name);
}

static _Noreturn void answer(const struct option_parser *parser, bool wants_help) {
    struct buffer text = {0};
    struct error error;
    if (wants_help)
        add_help(&text, parser);
    else
        buffer_printf(&text, "%s (hpc-filters) %s\n", parser->command->name, HPC_FILTERS_VERSION);
    if (!output_whole_file(NULL, buffer_bytes(&text), &error))
        die(&error);
    array_free(&text);
    exit(EXIT_SUCCESS);
}

static bool parse_choice(const struct flag *flag, const char *word, struct error *error) {
    const char *choice = flag->argument;
    for (int position = 0; *choice; position++) {
        size_t length = strcspn(choice, "|");
        *(int *)flag->target = position;
        if (length == strlen(word) && strncmp(choice, word, length) == 0)
            return true;
        choice += length + (choice[length] == '|');
    }
    return fail(error, "--%s takes %s, not '%s'", flag->name, flag->argument, word);
}

static bool parse_count(const struct flag *flag, const char *text, unsigned least, unsigned most,
                        struct error *error) {
    uint64_t number;
    if (!parse_unsigned(bytes_of_string(text), 10, &number) || number < least || number > most)
        return fail(error, "--%s takes a whole number from %u to %u, not '%s'", flag->name, least,
                    most, text);
    *(unsigned *)flag->target = (unsigned)number;
    return true;
}

bool flag_parse(const struct flag *flag, const char *text, struct error *error) {
    switch (flag->type) {
    case FLAG_SWITCH:
        *(bool *)flag->target = true;
        break;
    case FLAG_TEXT:
        *(const char **)flag->target = text;
        break;
    case FLAG_INPUTS:
        output_guard_add_input(text);
        string_list_add(flag->target, text);
        break;
    case FLAG_LIST:
        string_list_add(flag->target, text);
        break;
    case FLAG_COUNT:
        return parse_count(flag, text, 0, UINT_MAX, error);
    case FLAG_JOBS:
        return parse_count(flag, text, 1, MOST_JOBS, error);
    case FLAG_NUMBER:
        return (parse_double(text, flag->target) && *(double *)flag->target >= 0) ||
               fail(error, "--%s takes a number that is not negative, not '%s'", flag->name, text);
    case FLAG_CHOICE:
        return parse_choice(flag, text, error);
    }
    return true;
}

static void store(const struct flag *flag, const char *value) {
    struct error error;
    if (!flag_parse(flag, value ? value : "", &error))
        die_usage("%s", error.message);
}

const struct flag *flag_set_find(const struct flag_set *set, const char *name) {
    return find_flag(set->flags, name);
}

void flag_set_give(struct flag_set *set, const char *name, const char *value) {
    const struct flag *flag = flag_set_find(set, name);
    assert(flag);
    store(flag, value);
    array_push(&set->given, (struct given_flag){flag, value});
}

void given_flag_add_words(const struct given_flag *given, struct string_list *words) {
    array_push(words, format_string("--%s", given->flag->name));
    if (given->value)
        string_list_add(words, given->value);
}

void flag_set_add_words(const struct flag_set *set, struct string_list *words) {
    for (size_t i = 0; i < set->given.count; i++)
        given_flag_add_words(&set->given.items[i], words);
}

static void take(const struct option_parser *parser, const struct spelling *given,
                 const char *value) {
    struct spelling *spelling = find_name(parser, given->flag->name);
    const struct flag *flag = spelling->flag;
    if (given->alias && given->alias->value)
        value = given->alias->value;
    if (value && flag->type != FLAG_LIST && flag->type != FLAG_INPUTS) {
        if (spelling->value && strcmp(spelling->value, value) != 0)
            die_usage("--%s takes one value, and was given both '%s' and '%s'", flag->name,
                      spelling->value, value);
        spelling->value = value;
    }
    if (!spelling->set)
        store(flag, value);
    for (size_t i = 0; spelling->set && i < parser->sets.count; i++) {
        if (flag_set_find(parser->sets.items[i], spelling->name))
            flag_set_give(parser->sets.items[i], spelling->name, value);
    }
}

/* In "-v 2" the number is a level, unless a file has that name. */
static void take_level(const struct spelling *spelling, char **argv) {
    const char *next = argv[optind];
    const char *level = optarg;
    uint64_t number = 1;
    if (!level && next && parse_unsigned(bytes_of_string(next), 10, &number) &&
        access(next, F_OK) != 0)
        level = argv[optind++];
    unsigned count = 1;
    if (level)
        store(&(struct flag){.name = spelling->name, .type = FLAG_COUNT, .target = &count}, level);
    asked.verbose = count > 0;
}

static bool is_ambiguous(const struct option_parser *parser, const char *word) {
    char *start = copy_bytes(word + 2, strcspn(word + 2, "="));
    size_t matches = 0;
    for (const struct option *option = parser->long_options.items; option->name; option++)
        matches += text_starts_with(option->name, start);
    free(start);
    return matches > 1;
}

static _Noreturn void refuse(const struct option_parser *parser, int code, const char *last_word) {
    const struct spelling *spelling = find_code(parser, optopt);
    const char *tool = parser->command->name;
    if (spelling)
        die_usage("--%s %s", spelling->name,
                  code == ':' ? "needs an argument" : "takes no argument");
    if (optopt)
        die_usage("unknown option '-%c'; see %s --help", optopt, tool);
    if (is_ambiguous(parser, last_word))
        die_usage("option '%s' is ambiguous; see %s --help", last_word, tool);
    die_usage("unknown option '%s'; see %s --help", last_word, tool);
}

static void take_all(struct option_parser *parser, int argc, char **argv) {
    const char *letters = buffer_text(&parser->letters);
    bool follows_verbose = false;
    for (int code;
         (code = getopt_long(argc, argv, letters, parser->long_options.items, 0)) != -1;) {
        const struct spelling *spelling = find_code(parser, code);
        if (code < FIRST_LONG_CODE && isdigit(code)) {
            if (follows_verbose) {
                asked.verbose = code != '0';
                continue;
            }
            optopt = code;
        }
        if (!spelling)
            refuse(parser, code, argv[optind - 1]);
        follows_verbose = takes_level(parser, spelling);
        if (follows_verbose)
            take_level(spelling, argv);
        else
            take(parser, spelling, optarg);
        if (asked.help || asked.version)
            answer(parser, asked.help);
    }
}

struct operands options_parse(const struct command *command, int argc, char **argv) {
    int failure_status = command->failure_status ? command->failure_status : EXIT_BAD_INPUT;
    message_setup(command->name, VERBOSITY_NORMAL, failure_status);
    signal(SIGXFSZ, SIG_IGN); /* a file size limit is then a failed write like any other */

    struct option_parser parser;
    parser_init(&parser, command);
    take_all(&parser, argc, argv);
    parser_free(&parser);
    if (asked.quiet || asked.verbose)
        message_setup(command->name, asked.quiet ? VERBOSITY_QUIET : VERBOSITY_VERBOSE,
                      failure_status);
    for (struct flag_set *const *set = command->sets; set && *set; set++) {
        struct error error;
        if ((*set)->check && !(*set)->check(*set, &error))
            die_usage("%s", error.message);
    }
    for (int i = optind; i < argc; i++)
        output_guard_add_input(argv[i]);
    return (struct operands){argv + optind, (size_t)(argc - optind)};
}

void flag_set_init(struct flag_set *set, const char *owner, const struct flag *flags,
                   flag_checker *check) {
    size_t count = 1;
    while (flags[count - 1].name)
        count++;
    *set = (struct flag_set){owner,
                             memcpy(allocate(count, sizeof *flags), flags, count * sizeof *flags),
                             .check = check};
}
