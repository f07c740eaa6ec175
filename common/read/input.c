#include "read/input.h"

#include "base/file.h"
#include "base/lines.h"
#include "base/output_guard.h"
#include "base/text.h"
#include "format/perf/perf.h"
#include "format/tau/tau.h"
#include "read/contents.h"
#include "read/formats.h"
#include "read/runs.h"

#include <unistd.h>

enum {
    RECOGNIZED_SIZE = 4096
};

static const struct input_format *format_by_name(const char *name, struct input_order *order) {
    for (size_t i = 0; input_formats[i]; i++) {
        *order = (struct input_order){0};
        if (input_formats[i]->claims_name && input_formats[i]->claims_name(name, order))
            return input_formats[i];
    }
    return NULL;
}

static bool is_companion(const char *name) {
    for (size_t i = 0; input_formats[i]; i++) {
        if (input_formats[i]->is_companion && input_formats[i]->is_companion(name))
            return true;
    }
    return false;
}

static bool add_if_there(struct string_list *paths, const char *directory, const char *name) {
    char *path = path_join(directory, name);
    if (path_is_file(path))
        string_list_add(paths, path);
    free(path);
    return paths->count > 0;
}

/* Lists the main files that a directory stands for, and gives their format or NULL. */
static const struct input_format *find_main_files(const char *directory,
                                                  struct string_list *paths) {
    for (size_t i = 0; input_formats[i]; i++) {
        if (input_formats[i]->main_name &&
            add_if_there(paths, directory, input_formats[i]->main_name))
            return input_formats[i];
    }
    struct string_list names = {0};
    struct error unreadable; /* reported when the directory is listed for profiles */
    directory_list(directory, &names, &unreadable);
    const struct input_format *format = NULL;
    for (size_t i = 0; !paths->count && input_formats[i]; i++) {
        format = input_formats[i];
        const char *const *other = format->other_main_names;
        while (other && *other && !add_if_there(paths, directory, *other))
            other++;
        for (size_t at = 0; other && !*other && at < names.count; at++) {
            if (names.items[at][0] != '.' && text_ends_with(names.items[at], format->extension))
                add_if_there(paths, directory, names.items[at]);
        }
    }
    string_list_free(&names);
    return paths->count ? format : NULL;
}

const struct input_format *database_format_of_directory(const char *path) {
    struct string_list paths = {0};
    const struct input_format *format = find_main_files(path, &paths);
    string_list_free(&paths);
    return format;
}

const struct input_format *database_format_of_file(const char *path) {
    for (size_t i = 0; input_formats[i]; i++) {
        if ((input_formats[i]->main_name &&
             strcmp(path_base(path), input_formats[i]->main_name) == 0) ||
            (input_formats[i]->extension && text_ends_with(path, input_formats[i]->extension)))
            return input_formats[i];
    }
    const struct input_format *format = NULL;
    struct buffer start = {0};
    struct error unreadable; /* reported when the file is read as a profile */
    if (file_read_start(path, RECOGNIZED_SIZE, &start, &unreadable))
        format = format_by_contents(buffer_bytes(&start), true);
    array_free(&start);
    return format;
}

/* Returns the absolute path, which the list owns. */
static const char *add_directory(struct inputs *inputs, const char *path, struct error *error) {
    char *real = realpath(path, NULL);
    if (!real) {
        error_set_errno(error, path);
        return NULL;
    }
    uint32_t *number =
        id_map_place(&inputs->directory_numbers, hash_bytes(bytes_of_string(real), 0));
    if (*number && strcmp(inputs->directories.items[*number - 1], real) == 0) {
        free(real);
        return inputs->directories.items[*number - 1];
    }
    array_push(&inputs->directories, real);
    *number = (uint32_t)inputs->directories.count;
    return real;
}

static bool is_claimed_directory(const char *name) {
    for (size_t i = 0; input_formats[i]; i++) {
        if (input_formats[i]->claims_directory && input_formats[i]->claims_directory(name))
            return true;
    }
    return false;
}

/* Adds the profiles of one directory, and notes in `pending` the subdirectories that have more. */
static bool add_entries(struct inputs *inputs, const char *path, const char *run,
                        struct string_list *pending, struct error *error) {
    const char *directory = add_directory(inputs, path, error);
    struct string_list names = {0};
    bool done = directory && directory_list(directory, &names, error);
    for (size_t i = 0; done && i < names.count; i++) {
        struct input input = {.run = run};
        input.format = format_by_name(names.items[i], &input.order);
        if (input.format) {
            input.path = path_join(directory, names.items[i]);
            array_push(&inputs->files, input);
        } else if (pending && is_claimed_directory(names.items[i])) {
            array_push(pending, path_join(directory, names.items[i]));
        }
    }
    string_list_free(&names);
    return done;
}

/* Takes over `path`. A main file with a name of its own may share its directory with other runs. */
static void add_database(struct inputs *inputs, const struct input_format *format,
                         const char *directory, char *path) {
    for (size_t i = 0; i < inputs->databases.count; i++) {
        if (strcmp(inputs->databases.items[i].path, path) == 0) {
            free(path);
            return;
        }
    }
    const char *run = strcmp(path_base(path), format->main_name) == 0 ? directory : path;
    array_push(&inputs->databases,
               (struct input){path, format, .run = run, .directory = directory});
}

/* perf.data, perf.data.3, perf.3.data and rank3.perf.data, and their slices; not perf.data.old. */
static bool name_suggests_recording(const char *name) {
    return strstr(name, "perf") && (text_ends_with(name, ".data") || strstr(name, ".data.")) &&
           !text_ends_with(name, ".old");
}

/* A damaged trace counts, so that its rank is not lost in silence. */
static bool is_other_json(const char *path, const struct input_format *format) {
    struct contents_reader reader;
    struct buffer start = {0};
    struct error unreadable;
    bool is_other = contents_open(&reader, path, &start, &unreadable) &&
                    !strstr(path, ".pt.trace.") && !format->recognizes(buffer_bytes(&start)) &&
                    strpbrk(buffer_text(&start), "{[");
    contents_close(&reader);
    array_free(&start);
    return is_other;
}

static bool is_file_of_tracer(const char *path) {
    for (size_t i = 0; input_formats[i]; i++) {
        if (input_formats[i]->may_be_file && input_formats[i]->may_be_file(path))
            return path_is_file(path) && !is_other_json(path, input_formats[i]);
    }
    return false;
}

/* These count only in a directory that has nothing else, since one may lie beside the profiles that
 * were unpacked from it, or be left from another experiment. */
static bool add_whole_runs(struct inputs *inputs, const char *directory, struct error *error) {
    struct string_list names = {0};
    bool done = directory_list(directory, &names, error);
    bool has_merged = string_list_has(&names, TAU_MERGED_NAME);
    for (size_t i = 0; i < names.count; i++) {
        char *path = path_join(directory, names.items[i]);
        if (has_merged
                ? strcmp(names.items[i], TAU_MERGED_NAME) == 0
                : (name_suggests_recording(names.items[i]) && perf_path_is_recording(path)) ||
                      is_file_of_tracer(path))
            array_push(&inputs->files, (struct input){.path = path, .run = directory});
        else
            free(path);
    }
    string_list_free(&names);
    return done;
}

static bool add_directory_files(struct inputs *inputs, const char *path, struct error *error) {
    struct string_list pending = {0};
    size_t before = inputs->files.count;
    const char *run = add_directory(inputs, path, error);
    bool done = run && add_entries(inputs, path, run, &pending, error);
    for (size_t i = 0; done && i < pending.count; i++)
        done = !path_is_directory(pending.items[i]) ||
               add_entries(inputs, pending.items[i], run, NULL, error);
    string_list_free(&pending);
    if (!done || inputs->files.count > before)
        return done;
    struct string_list main_files = {0};
    const struct input_format *format = find_main_files(run, &main_files);
    for (size_t i = 0; i < main_files.count; i++)
        add_database(inputs, format, run, copy_string(main_files.items[i]));
    string_list_free(&main_files);
    if (format)
        return true;
    return add_whole_runs(inputs, run, error) &&
           (inputs->files.count > before || fail(error, "%s: no profiles in this directory", path));
}

/* The run of a file that was named. Its directory may be one of several that hold a run's files. */
static const char *run_of_directory(struct inputs *inputs, const char *directory,
                                    struct error *error) {
    if (!is_claimed_directory(path_base(directory)))
        return directory;
    char *parent = path_directory(directory);
    const char *run = add_directory(inputs, parent, error);
    free(parent);
    return run;
}

static bool add_recording_directory(struct inputs *inputs, const char *path, struct error *error) {
    struct input input = {.path = realpath(path, NULL)};
    if (!input.path)
        return fail_errno(error, path);
    char *parent = path_directory(input.path);
    input.run = add_directory(inputs, parent, error);
    free(parent);
    array_push(&inputs->files, input);
    return input.run != NULL;
}

bool inputs_add(struct inputs *inputs, const char *path, struct error *error) {
    bool is_standard = strcmp(path, "-") == 0;
    bool is_directory = !is_standard && path_is_directory(path);
    if (is_directory && !perf_path_is_recording(path))
        return add_directory_files(inputs, path, error);
    if (is_directory)
        return add_recording_directory(inputs, path, error);
    if (!is_standard && access(path, F_OK) != 0)
        return fail_errno(error, path);
    if (is_companion(path_base(path)))
        return true;
    struct input input = {0};
    if (is_standard || !path_is_file(path)) {
        input.path = copy_string(path); /* a pipe has no directory to speak of */
    } else {
        char *parent = path_directory(path);
        const char *directory = add_directory(inputs, parent, error);
        free(parent);
        input.run = directory ? run_of_directory(inputs, directory, error) : NULL;
        if (!input.run)
            return false;
        input.path = path_join(directory, path_base(path));
        input.format = format_by_name(path_base(path), &input.order);
        const struct input_format *format = input.format ? NULL : database_format_of_file(path);
        if (format) {
            add_database(inputs, format, directory, input.path);
            return true;
        }
    }
    array_push(&inputs->files, input);
    return true;
}

/* Blanks around a path may be part of it, but are mostly an editor's. */
static bool add_listed(struct inputs *inputs, struct bytes line, struct error *error) {
    struct bytes trimmed = bytes_trim(line);
    char *path = copy_bytes(line.data, line.size);
    if (trimmed.size < line.size && access(path, F_OK) != 0)
        replace_string(&path, copy_bytes(trimmed.data, trimmed.size));
    output_guard_add_input(path);
    bool done = trimmed.size == 0 || inputs_add(inputs, path, error);
    free(path);
    return done;
}

bool inputs_add_listed(struct inputs *inputs, const char *list_path, struct error *error) {
    struct buffer list = {0};
    bool done = file_check_text(list_path, error) && file_read(list_path, &list, error);
    if (done && strlen(buffer_text(&list)) != list.count)
        done = fail(error, "%s: not a text file with one path on each line", list_path);
    struct lines lines = lines_over(buffer_bytes(&list));
    for (struct bytes line; done && lines_next_raw(&lines, &line);)
        done = add_listed(inputs, line, error) || fail_in(error, "%s", list_path);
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

/* Whether `earlier` has taken over the later input, or holds its file already. */
static bool absorb(struct input *earlier, const struct input *later) {
    if (strcmp(earlier->path, later->path) == 0 || string_list_has(&earlier->parts, later->path))
        return true;
    const struct input_format *format = later->format;
    enum input_join join = INPUT_APART;
    if (format && format->join && format == earlier->format)
        join = format->join(earlier->path, later->path);
    else if (paths_are_slices(earlier->path, later->path) && perf_path_is_recording(earlier->path))
        join = INPUT_FOLLOWS;
    if (join == INPUT_APART)
        return false;
    string_list_add(&earlier->parts, later->path);
    if (join == INPUT_LEADS) {
        char **parts = earlier->parts.items;
        char *leader = array_last(&earlier->parts);
        memmove(parts + 1, parts, (earlier->parts.count - 1) * sizeof *parts);
        parts[0] = earlier->path;
        earlier->path = leader;
    }
    return true;
}

/* With enough ranks the cuts go by rank, so that a file which is added moves no other. */
static void keep_block(struct inputs *inputs, const struct measurement *share) {
    struct input *files = inputs->files.items;
    size_t count = inputs->files.count;
    uint64_t ranks = 0;
    for (size_t i = 0; i < count; i++)
        ranks += i == 0 || files[i].order.rank != files[i - 1].order.rank;
    bool cuts_by_rank =
        ranks >= share->shard_count && count && files[count - 1].order.rank < ranks * 2;
    uint64_t places = cuts_by_rank ? files[count - 1].order.rank + 1 : count;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t place = cuts_by_rank ? files[i].order.rank : i;
        if (place * share->shard_count / places == share->shard) {
            files[kept++] = files[i];
        } else {
            free(files[i].path);
            string_list_free(&files[i].parts);
        }
    }
    inputs->files.count = kept;
}

static bool is_in_shard(const struct input *input, const struct measurement *share) {
    uint64_t hash = hash_bytes(bytes_of_string(path_base(input->path)), 0);
    return share->is_block || hash % share->shard_count == share->shard;
}

static bool hold_one_profile(const struct input *a, const struct input *b) {
    size_t directory = (size_t)(path_base(a->path) - a->path);
    return a->format && a->format == b->format && a->format->precedence &&
           memcmp(&a->order, &b->order, sizeof a->order) == 0 &&
           path_base(b->path) == b->path + directory && memcmp(a->path, b->path, directory) == 0 &&
           a->format->precedence(a->path + directory) != a->format->precedence(b->path + directory);
}

static void drop_superseded(struct inputs *inputs) {
    struct input *files = inputs->files.items;
    size_t kept = 0;
    for (size_t i = 0; i < inputs->files.count; i++) {
        struct input input = files[i];
        if (kept && hold_one_profile(&files[kept - 1], &input)) {
            struct input earlier = files[--kept];
            bool earlier_stays = input.format->precedence(path_base(earlier.path)) >
                                 input.format->precedence(path_base(input.path));
            free(earlier_stays ? input.path : earlier.path);
            input = earlier_stays ? earlier : input;
        }
        files[kept++] = input;
    }
    inputs->files.count = kept;
}

void inputs_select(struct inputs *inputs, const struct measurement *share) {
    inputs->has_measurements = inputs->files.count > 0;
    array_sort(&inputs->files, compare_inputs);
    drop_superseded(inputs);
    struct input *files = inputs->files.items;
    size_t kept = 0;
    for (size_t i = 0; i < inputs->files.count; i++) {
        if (is_in_shard(&files[i], share) && !(kept && absorb(&files[kept - 1], &files[i])))
            files[kept++] = files[i];
        else
            free(files[i].path);
    }
    inputs->files.count = kept;
    if (share->is_block)
        keep_block(inputs, share);
}

bool inputs_have_database_in(const struct inputs *inputs, const char *directory) {
    for (size_t i = 0; i < inputs->databases.count; i++) {
        if (inputs->databases.items[i].directory == directory)
            return true;
    }
    return false;
}

const char *input_name(const char *path) {
    return strcmp(path, "-") == 0 ? "standard input" : path;
}
