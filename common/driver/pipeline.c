#include "driver/pipeline.h"

#include "base/file.h"
#include "base/message.h"
#include "base/output.h"
#include "base/text.h"
#include "driver/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

struct string_list *pipeline_add(struct pipeline *pipeline, const char *tool) {
    array_push(&pipeline->commands, (struct string_list){0});
    process_add_tool(&array_last(&pipeline->commands), tool);
    return &array_last(&pipeline->commands);
}

struct string_list *pipeline_add_copy(struct pipeline *pipeline, const struct string_list *words) {
    array_push(&pipeline->commands, (struct string_list){0});
    words_add_all(&array_last(&pipeline->commands), words);
    return &array_last(&pipeline->commands);
}

void words_add_all(struct string_list *words, const struct string_list *more) {
    for (size_t i = 0; i < more->count; i++)
        string_list_add(words, more->items[i]);
}

void words_add_option(struct string_list *words, const char *name, const char *value) {
    if (value) {
        string_list_add(words, name);
        string_list_add(words, value);
    }
}

void words_add_paths(struct string_list *words, const struct string_list *paths) {
    for (size_t i = 0; i < paths->count; i++) {
        if (paths->items[i][0] == '-' && paths->items[i][1]) {
            string_list_add(words, "--");
            break;
        }
    }
    words_add_all(words, paths);
}

/* Whether a shell would find this very file by its name. */
static bool is_on_path(const char *tool) {
    const char *variable = getenv("PATH");
    char *directories = copy_string(variable ? variable : "");
    char *found = NULL;
    for (char *rest = directories; rest && !found;) {
        const char *directory = strsep(&rest, ":");
        char *candidate = path_join(*directory ? directory : ".", path_base(tool));
        if (access(candidate, X_OK) == 0)
            found = realpath(candidate, NULL);
        free(candidate);
    }
    bool is_same = found && strcmp(found, tool) == 0;
    free(found);
    free(directories);
    return is_same;
}

static void add_command_text(struct buffer *text, const struct string_list *words) {
    char *tool = process_tool_path(words->items[0]);
    buffer_add_shell_word(text, is_on_path(tool) ? words->items[0] : tool);
    free(tool);
    for (size_t i = 1; i < words->count; i++) {
        buffer_add_text(text, " ");
        buffer_add_shell_word(text, words->items[i]);
    }
}

int pipeline_show(const struct pipeline *pipeline) {
    struct buffer text = {0};
    bool has_braces = pipeline->sources > 1;
    for (size_t i = 0; i < pipeline->commands.count; i++) {
        if (i > 0)
            buffer_add_text(&text, i < pipeline->sources ? " && " : " | ");
        else if (has_braces)
            buffer_add_text(&text, "{ ");
        add_command_text(&text, &pipeline->commands.items[i]);
        if (has_braces && i + 1 == pipeline->sources)
            buffer_add_text(&text, "; }");
    }
    buffer_add_text(&text, "\n");
    struct error error;
    bool done = output_whole_file(NULL, buffer_bytes(&text), &error);
    array_free(&text);
    return done ? EXIT_SUCCESS : message_failure(&error);
}

/* One place between two pipes. */
struct pipe_stage {
    size_t command, last_command; /* the one that runs, and the last that will */
    pid_t pid;                    /* 0 when none runs */
    int output;                   /* kept open here until the last command has succeeded */
};

struct running_pipeline {
    const struct pipeline *pipeline;
    ARRAY(struct pipe_stage) stages;
    size_t running;
};

static bool start_command(struct running_pipeline *run, struct pipe_stage *stage, int input) {
    struct process_files files = {input, stage->output, STDERR_FILENO};
    struct error error;
    stage->pid = process_start(&run->pipeline->commands.items[stage->command], files, &error);
    if (!stage->pid)
        message_error("%s", error.message);
    run->running += stage->pid != 0;
    return stage->pid != 0;
}

static bool start_stages(struct running_pipeline *run) {
    size_t count = run->pipeline->commands.count;
    size_t last = MAX(run->pipeline->sources, 1) - 1;
    int input = STDIN_FILENO;
    bool done = true;
    for (size_t first = 0; done && first < count; first = ++last) {
        int ends[] = {STDIN_FILENO, STDOUT_FILENO};
        if (last + 1 < count && pipe2(ends, O_CLOEXEC) != 0) {
            message_error("cannot make a pipe: %s", strerror(errno));
            return false;
        }
        array_push(&run->stages, (struct pipe_stage){first, last, .output = ends[1]});
        done = start_command(run, &array_last(&run->stages), input);
        if (first > 0)
            close(input);
        input = ends[0];
    }
    return done;
}

static void close_output(struct pipe_stage *stage) {
    if (stage->output != STDOUT_FILENO)
        close(stage->output);
    stage->output = STDOUT_FILENO;
}

static struct pipe_stage *find_stage(const struct running_pipeline *run, pid_t pid) {
    for (size_t i = 0; i < run->stages.count; i++) {
        if (run->stages.items[i].pid == pid)
            return &run->stages.items[i];
    }
    return NULL;
}

/* SIGPIPE can also come from standard error. */
static bool has_lost_reader(const struct pipe_stage *stage) {
    struct pollfd output = {.fd = stage->output};
    return poll(&output, 1, 0) == 1;
}

static int watch_stages(struct running_pipeline *run) {
    int result = EXIT_SUCCESS;
    while (run->running) {
        int wait_status;
        pid_t pid = process_wait_any(&wait_status);
        if (!pid)
            return EXIT_BAD_INPUT;
        struct pipe_stage *stage = find_stage(run, pid);
        if (!stage)
            continue;
        stage->pid = 0;
        run->running--;
        int status =
            process_explain(run->pipeline->commands.items[stage->command].items[0], wait_status);
        if (status == 128 + SIGPIPE && stage != &array_last(&run->stages) &&
            has_lost_reader(stage)) {
            result = status; /* the next stage has ended, and will give the cause */
        } else if (status != EXIT_SUCCESS) {
            return status;
        } else if (stage->command == stage->last_command) {
            close_output(stage);
        } else {
            stage->command++;
            if (!start_command(run, stage, STDIN_FILENO))
                return EXIT_BAD_INPUT;
        }
    }
    return result;
}

int pipeline_run(const struct pipeline *pipeline) {
    struct running_pipeline run = {.pipeline = pipeline};
    process_hold_signals();
    int status = start_stages(&run) ? watch_stages(&run) : EXIT_BAD_INPUT;
    for (size_t i = run.stages.count; i-- > 0;) {
        if (run.stages.items[i].pid)
            process_stop(run.stages.items[i].pid);
        close_output(&run.stages.items[i]);
    }
    array_free(&run.stages);
    return status;
}

void pipeline_free(struct pipeline *pipeline) {
    for (size_t i = 0; i < pipeline->commands.count; i++)
        string_list_free(&pipeline->commands.items[i]);
    array_free(&pipeline->commands);
}
