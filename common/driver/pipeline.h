/* Our commands, joined by pipes. A zeroed pipeline is empty; it owns its words. */
#ifndef DRIVER_PIPELINE_H
#define DRIVER_PIPELINE_H

#include "base/buffer.h"
#include "base/string_list.h"

struct pipeline {
    ARRAY(struct string_list) commands;
    /* If above 1, so many commands at the start run one after another and feed the same pipe, as
     * in "{ a && b; } | c". */
    size_t sources;
};

/* Appends a command, and gives its words to add to. They are valid until the next one. */
struct string_list *pipeline_add(struct pipeline *pipeline, const char *tool);

/* The same for a command that starts with these words. */
struct string_list *pipeline_add_copy(struct pipeline *pipeline, const struct string_list *words);

void words_add_all(struct string_list *words, const struct string_list *more);

/* Appends "--NAME VALUE" unless the value is NULL. */
void words_add_option(struct string_list *words, const char *name, const char *value);

/* Appends the paths so that none is taken for an option. */
void words_add_paths(struct string_list *words, const struct string_list *paths);

/* Writes the pipeline to standard output, as a line for a shell. Gives the exit status. */
int pipeline_show(const struct pipeline *pipeline);

#define SHOW_PIPELINE_FLAG(target)                                                                 \
    {                                                                                              \
        0, "show-pipeline", NULL, FLAG_SWITCH, (target),                                           \
            "print the shell pipeline, and do not run it"                                          \
    }

/* Gives the exit status. The first command to fail is the only one to speak: those after it see no
 * end of their input, and are stopped. */
int pipeline_run(const struct pipeline *pipeline);

void pipeline_free(struct pipeline *pipeline);

#endif
