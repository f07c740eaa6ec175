#include "base/options.h"

#include "base/number.h"
#include "base/output.h"
#include "base/workers.h"

#include <getopt.h>
#include <limits.h>
#include <signal.h>

enum {
    HELP_COLUMN = 28,
    FIRST_LONG_CODE = 256,
    MOST_JOBS = 1024,
};

struct parser {
    const struct command *command;
    ARRAY(struct flag) flags;
    ARRAY(struct option) long_options;
    struct buffer letters;
};

static void add_flags(struct parser *parser, const struct flag *flags) {
    for (const struct flag *flag = flags; flag && flag->name; flag++) {
        int code = flag->letter ? flag->letter : FIRST_LONG_CODE + (int)parser->flags.count;
        int takes = flag->argument ? required_argument : no_argument;
        array_push(&parser->flags, *flag);
        array_push(&parser->long_options, (struct option){flag->name, takes, NULL, code});
        if (flag->letter)
            buffer_printf(&parser->letters, "%c%s", flag->letter, flag->argument ? ":" : "");
        if (flag->type == FLAG_JOBS)
            *(unsigned *)flag->target = workers_default_jobs();
    }
}

static const struct flag *find_flag(const struct parser *parser, int code) {
    for (size_t i = 0; i < parser->flags.count; i++) {
        if (parser->long_options.items[i].val == code)
            return &parser->flags.items[i];
    }
    return NULL;
}

static void add_help(struct buffer *text, const struct parser *parser) {
    const struct command *command = parser->command;
    buffer_printf(text, "Usage: %s [OPTION...] %s\n%s\n\n", command->name, command->operands,
                  command->summary);
    for (size_t i = 0; i < parser->flags.count; i++) {
        const struct flag *flag = &parser->flags.items[i];
        size_t start = text->count;
        if (flag->letter)
            buffer_printf(text, "  -%c, --%s", flag->letter, flag->name);
        else
            buffer_printf(text, "      --%s", flag->name);
        if (flag->argument)
            buffer_printf(text, " %s", flag->argument);
        int gap = HELP_COLUMN - (int)(text->count - start);
        buffer_printf(text, "%s%*s%s\n", gap < 2 ? "\n" : "", gap < 2 ? HELP_COLUMN : gap, "",
                      flag->help);
    }
    buffer_printf(text, "\nSee %s(1).\n", command->name);
}

static _Noreturn void answer(const struct parser *parser, bool wants_help) {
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

static int parse_choice(const struct flag *flag, const char *word) {
    const char *choice = flag->argument;
    for (int position = 0; *choice; position++) {
        size_t length = strcspn(choice, "|");
        if (length == strlen(word) && strncmp(choice, word, length) == 0)
            return position;
        choice += length + (choice[length] == '|');
    }
    die_usage("--%s takes %s, not '%s'", flag->name, flag->argument, word);
}

static unsigned parse_count(const struct flag *flag, const char *text, unsigned least,
                            unsigned most) {
    uint64_t number;
    if (!parse_unsigned(bytes_of_string(text), 10, &number) || number < least || number > most)
        die_usage("--%s takes a whole number from %u to %u, not '%s'", flag->name, least, most,
                  text);
    return (unsigned)number;
}

static void store(const struct flag *flag, const char *text) {
    switch (flag->type) {
    case FLAG_SWITCH:
        *(bool *)flag->target = true;
        break;
    case FLAG_TEXT:
        *(const char **)flag->target = text;
        break;
    case FLAG_LIST:
        string_list_add(flag->target, text);
        break;
    case FLAG_COUNT:
        *(unsigned *)flag->target = parse_count(flag, text, 0, UINT_MAX);
        break;
    case FLAG_JOBS:
        *(unsigned *)flag->target = parse_count(flag, text, 1, MOST_JOBS);
        break;
    case FLAG_NUMBER:
        if (!parse_double(text, flag->target) || *(double *)flag->target < 0)
            die_usage("--%s takes a number that is not negative, not '%s'", flag->name, text);
        break;
    case FLAG_CHOICE:
        *(int *)flag->target = parse_choice(flag, text);
        break;
    }
}

static _Noreturn void refuse(const struct parser *parser, int code, const char *last_word) {
    const struct flag *flag = find_flag(parser, optopt);
    const char *tool = parser->command->name;
    if (flag)
        die_usage("--%s %s", flag->name, code == ':' ? "needs an argument" : "takes no argument");
    if (optopt)
        die_usage("unknown option '-%c'; see %s --help", optopt, tool);
    die_usage("unknown option '%s'; see %s --help", last_word, tool);
}

struct operands options_parse(const struct command *command, int argc, char **argv) {
    struct {
        bool quiet, verbose, help, version;
    } given = {0};
    const struct flag common[] = {
        {'q', "quiet", NULL, FLAG_SWITCH, &given.quiet, "print no warnings"},
        {'v', "verbose", NULL, FLAG_SWITCH, &given.verbose, "say what is being done"},
        {'h', "help", NULL, FLAG_SWITCH, &given.help, "print this help"},
        {'V', "version", NULL, FLAG_SWITCH, &given.version, "print the version"},
        {0},
    };
    int failure_status = command->failure_status ? command->failure_status : EXIT_BAD_INPUT;
    message_setup(command->name, VERBOSITY_NORMAL, failure_status);
    signal(SIGXFSZ, SIG_IGN); /* a file size limit is then a failed write like any other */

    struct parser parser = {.command = command};
    buffer_add_text(&parser.letters, ":");
    add_flags(&parser, command->flags);
    add_flags(&parser, common);
    array_push(&parser.long_options, (struct option){0});
    const char *letters = buffer_text(&parser.letters);
    for (int code; (code = getopt_long(argc, argv, letters, parser.long_options.items, 0)) != -1;) {
        const struct flag *flag = find_flag(&parser, code);
        if (!flag)
            refuse(&parser, code, argv[optind - 1]);
        store(flag, optarg);
        if (given.help || given.version)
            answer(&parser, given.help);
    }
    if (given.quiet || given.verbose)
        message_setup(command->name, given.quiet ? VERBOSITY_QUIET : VERBOSITY_VERBOSE,
                      failure_status);
    array_free(&parser.flags);
    array_free(&parser.long_options);
    array_free(&parser.letters);
    return (struct operands){argv + optind, (size_t)(argc - optind)};
}
