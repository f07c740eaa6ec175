#include "format/input.h"

#include "base/file.h"
#include "base/text.h"
#include "format/hpcrun.h"

#include <unistd.h>

static const struct input_format *const formats[] = {&hpcrun_format};

static const struct input_format *format_by_name(const char *name, struct input_order *order) {
    for (size_t i = 0; i < LENGTH(formats); i++) {
        *order = (struct input_order){0};
        if (formats[i]->claims_name && formats[i]->claims_name(name, order))
            return formats[i];
    }
    return NULL;
}

static const struct input_format *format_by_contents(struct bytes contents) {
    for (size_t i = 0; i < LENGTH(formats); i++) {
        if (formats[i]->recognizes(contents))
            return formats[i];
    }
    return NULL;
}

/* Returns the absolute path, which the list owns. */
static const char *add_directory(struct inputs *inputs, const char *path, struct error *error) {
    char *real = realpath(path, NULL);
    if (!real) {
        error_set_errno(error, path);
        return NULL;
    }
    for (size_t i = inputs->directories.count; i-- > 0;) {
        if (strcmp(inputs->directories.items[i], real) == 0) {
            free(real);
            return inputs->directories.items[i];
        }
    }
    array_push(&inputs->directories, real);
    return real;
}

static bool add_directory_files(struct inputs *inputs, const char *path, struct error *error) {
    const char *directory = add_directory(inputs, path, error);
    struct string_list names = {0};
    size_t before = inputs->files.count;
    bool done = directory && directory_list(directory, &names, error);
    for (size_t i = 0; done && i < names.count; i++) {
        struct input input;
        input.format = format_by_name(names.items[i], &input.order);
        if (input.format) {
            input.path = path_join(directory, names.items[i]);
            array_push(&inputs->files, input);
        }
    }
    string_list_free(&names);
    return done &&
           (inputs->files.count > before || fail(error, "%s: no profiles in this directory", path));
}

bool inputs_add(struct inputs *inputs, const char *path, struct error *error) {
    bool is_standard = strcmp(path, "-") == 0;
    if (!is_standard && path_is_directory(path))
        return add_directory_files(inputs, path, error);
    if (!is_standard && access(path, F_OK) != 0)
        return fail_errno(error, path);
    struct input input = {0};
    if (is_standard || !path_is_file(path)) {
        input.path = copy_string(path); /* a pipe has no directory to speak of */
    } else {
        char *parent = path_directory(path);
        const char *directory = add_directory(inputs, parent, error);
        free(parent);
        if (!directory)
            return false;
        input.path = path_join(directory, path_base(path));
        input.format = format_by_name(path_base(path), &input.order);
    }
    array_push(&inputs->files, input);
    return true;
}

bool inputs_add_listed(struct inputs *inputs, const char *list_path, struct error *error) {
    struct buffer list = {0};
    bool done = file_read(list_path, &list, error);
    char *text = buffer_text(&list);
    if (done && strlen(text) != list.count)
        done = fail(error, "%s: not a text file with one path on each line", list_path);
    text += list.count - text_skip_mark(buffer_bytes(&list)).size;
    for (const char *line; done && (line = strsep(&text, "\r\n"));) {
        if (line[strspn(line, " \t")] != '\0')
            done = inputs_add(inputs, line, error) || fail_in(error, "%s", list_path);
    }
    array_free(&list);
    return done;
}

static int compare_inputs(const void *left, const void *right) {
    const struct input *a = left;
    const struct input *b = right;
    const int orders[] = {
        COMPARE(a->order.rank, b->order.rank),
        COMPARE(a->order.thread, b->order.thread),
        COMPARE(a->order.host, b->order.host),
        COMPARE(a->order.pid, b->order.pid),
        COMPARE(a->order.generation, b->order.generation),
    };
    for (size_t i = 0; i < LENGTH(orders); i++) {
        if (orders[i])
            return orders[i];
    }
    return strcmp(a->path, b->path);
}

void inputs_select(struct inputs *inputs, uint32_t shard, uint32_t shard_count) {
    array_sort(&inputs->files, compare_inputs);
    struct input *files = inputs->files.items;
    size_t kept = 0;
    for (size_t i = 0; i < inputs->files.count; i++) {
        bool is_repeat = kept && strcmp(files[kept - 1].path, files[i].path) == 0;
        if (!is_repeat &&
            hash_bytes(bytes_of_string(path_base(files[i].path)), 0) % shard_count == shard)
            files[kept++] = files[i];
        else
            free(files[i].path);
    }
    inputs->files.count = kept;
}

void inputs_free(struct inputs *inputs) {
    for (size_t i = 0; i < inputs->files.count; i++)
        free(inputs->files.items[i].path);
    array_free(&inputs->files);
    string_list_free(&inputs->directories);
}

bool input_decode(const struct input *input, struct buffer *contents, struct decoded *decoded,
                  struct error *error) {
    const char *name = strcmp(input->path, "-") == 0 ? "standard input" : input->path;
    decoded_clear(decoded);
    if (!file_read(input->path, contents, error))
        return false;
    if (contents->count == 0)
        return fail(error, "%s: the file is empty", name);
    const struct input_format *format =
        input->format ? input->format : format_by_contents(buffer_bytes(contents));
    if (!format)
        return fail(error, "%s: not a profile in any known format", name);
    if (!format->decode(decoded, input->path, buffer_bytes(contents), error))
        return fail_in(error, "%s", name);
    for (size_t i = 0; i < decoded->profile_count; i++) {
        struct profile *profile = &decoded->profiles.items[i];
        if (!profile->strings[PROFILE_PATH])
            profile_set_string(profile, PROFILE_PATH, bytes_of_string(input->path));
        profile_complete_tuple(profile);
    }
    return true;
}
