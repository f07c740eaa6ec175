#include "base/message.h"

#include "base/old_glibc.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

static const char WARNING_LABEL[] = "warning: ";

static const char *tool_name = "hpc-filters";
static enum verbosity chosen_verbosity = VERBOSITY_NORMAL;
static int status_of_failure = EXIT_BAD_INPUT;
static atomic_bool progress_is_shown;

void message_setup(const char *tool, enum verbosity verbosity, int failure_status) {
    tool_name = tool;
    chosen_verbosity = verbosity;
    status_of_failure = failure_status;
}

enum verbosity message_verbosity(void) {
    return chosen_verbosity;
}

int message_failure_status(void) {
    return status_of_failure;
}

static __attribute__((format(printf, 2, 0))) void print_line(const char *label, const char *format,
                                                             va_list arguments) {
    char text[4096];
    vsnprintf(text, sizeof text, format, arguments);
    text_make_printable(text);
    const char *erase = atomic_exchange(&progress_is_shown, false) ? ERASE_LINE : "";
    fprintf(stderr, "%s%s: %s%s\n", erase, tool_name, label, text);
    if (label == WARNING_LABEL)
        warning_log_add(text);
}

#define PRINT_LINE(label, format)                                                                  \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        print_line(label, format, arguments);                                                      \
        va_end(arguments);                                                                         \
    } while (0)

void message_error(const char *format, ...) {
    PRINT_LINE("", format);
}

int message_failure(const struct error *error) {
    message_error("%s", error->message);
    return status_of_failure;
}

void message_warning(const char *format, ...) {
    if (chosen_verbosity >= VERBOSITY_NORMAL)
        PRINT_LINE(WARNING_LABEL, format);
}

void message_note(const char *format, ...) {
    if (chosen_verbosity >= VERBOSITY_VERBOSE)
        PRINT_LINE("", format);
}

void message_progress(size_t done, size_t total, const char *what) {
    static double next_update;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    double now = (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
    if (next_update == 0)
        next_update = now + 1;
    if (done == total) {
        if (atomic_exchange(&progress_is_shown, false))
            fputs(ERASE_LINE, stderr);
    } else if (now >= next_update) {
        next_update = now + 0.2;
        if (chosen_verbosity >= VERBOSITY_NORMAL && isatty(STDERR_FILENO)) {
            fprintf(stderr, ERASE_LINE "%s: %zu of %zu %s", tool_name, done, total, what);
            atomic_store(&progress_is_shown, true);
        }
    }
}

void die(const struct error *error) {
    die_with("%s", error->message);
}

void die_with(const char *format, ...) {
    PRINT_LINE("", format);
    exit(status_of_failure);
}

void die_usage(const char *format, ...) {
    PRINT_LINE("", format);
    exit(EXIT_BAD_USAGE);
}

/* The log is a file in memory. Children inherit it, and the environment names its descriptor. */

static const char VARIABLE[] = "HPC_FILTERS_WARNING_LOG";

/* Negative if no log is being kept. */
static int log_descriptor(void) {
    const char *number = getenv(VARIABLE);
    return number ? (int)strtol(number, NULL, 10) : -1;
}

void warning_log_start(void) {
    int descriptor = memfd_create("warnings", 0);
    if (descriptor >= 0)
        fcntl(descriptor, F_SETFL, O_APPEND);
    char *number = format_string("%d", descriptor);
    setenv(VARIABLE, number, true);
    free(number);
}

void warning_log_add(const char *text) {
    int descriptor = log_descriptor();
    if (descriptor > STDERR_FILENO)
        dprintf(descriptor, "%s\n", text);
}

struct string_list warning_log_finish(void) {
    struct string_list warnings = {0};
    FILE *file = fdopen(log_descriptor(), "r");
    unsetenv(VARIABLE);
    if (!file)
        return warnings;
    fseek(file, 0, SEEK_SET);
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) > 0) {
        line[strcspn(line, "\n")] = '\0';
        string_list_add(&warnings, line);
    }
    free(line);
    fclose(file);
    return warnings;
}
