/* The log is a file in memory. Children inherit it, and the environment names its descriptor. */
#include "base/warning_log.h"

#include "base/old_glibc.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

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
