#include "read/input.h"

#include "base/file.h"
#include "base/lines.h"
#include "base/output_guard.h"
#include "base/text.h"
#include "format/cube/cube.h"
#include "format/experiment/read/xml_reader.h"
#include "format/hpcrun/hpcrun.h"
#include "format/metadb/read/metadb_reader.h"
#include "format/nsys/nsys.h"
#include "format/otf2/otf2.h"
#include "format/perf/perf.h"
#include "format/tau/tau.h"
#include "format/trace_event/trace_event.h"
#include "read/contents.h"
#include "read/runs.h"

#include <unistd.h>

enum {
    RECOGNIZED_SIZE = 4096,
    TRIED_SIZE = 1 << 19,
};

/* The first that fits counts. Folded stacks come last, since many a line ends with a number. */
static const struct input_format *const formats[] = {
    &metadb_format,      &experiment_format,
    &cube_format,        &otf2_format,
    &hpcrun_format,      &hpcrun_flat_format,
    &tau_format,         &tau_merged_format,
    &hpcrecord_format,   &nsys_format,
    &trace_event_format, &perf_script_format,
    &folded_format,      NULL,
};

static const struct input_format *format_by_name(const char *name, struct input_order *order) {
    for (size_t i = 0; formats[i]; i++) {
        *order = (struct input_order){0};
        if (formats[i]->claims_name && formats[i]->claims_name(name, order))
            return formats[i];
    }
    return NULL;
}

static bool is_companion(const char *name) {
    for (size_t i = 0; formats[i]; i++) {
        if (formats[i]->is_companion && formats[i]->is_companion(name))
            return true;
    }
    return false;
}

static const struct input_format *format_by_contents(struct bytes contents, bool is_database) {
    for (size_t i = 0; formats[i]; i++) {
        if ((formats[i]->main_name != NULL) == is_database && formats[i]->recognizes(contents))
            return formats[i];
    }
    return NULL;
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
    for (size_t i = 0; formats[i]; i++) {
        if (formats[i]->main_name && add_if_there(paths, directory, formats[i]->main_name))
            return formats[i];
    }
    struct string_list names = {0};
    struct error unreadable; /* reported when the directory is listed for profiles */
    directory_list(directory, &names, &unreadable);
    const struct input_format *format = NULL;
    for (size_t i = 0; !paths->count && formats[i]; i++) {
        format = formats[i];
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
    for (size_t i = 0; formats[i]; i++) {
        if ((formats[i]->main_name && strcmp(path_base(path), formats[i]->main_name) == 0) ||
            (formats[i]->extension && text_ends_with(path, formats[i]->extension)))
            return formats[i];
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
    for (size_t i = 0; formats[i]; i++) {
        if (formats[i]->claims_directory && formats[i]->claims_directory(name))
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
    for (size_t i = 0; formats[i]; i++) {
        if (formats[i]->may_be_file && formats[i]->may_be_file(path))
            return path_is_file(path) && !is_other_json(path, formats[i]);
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

static bool is_utf16(struct bytes text) {
    return bytes_start_with(text, "\xff\xfe") || bytes_start_with(text, "\xfe\xff");
}

/* One line shows a format of text, and a log may have such a line by chance. */
static bool most_lines_fit(const struct input_format *format, struct bytes start) {
    start.size = MIN(start.size, TRIED_SIZE);
    struct lines lines = lines_over(start);
    size_t count = 0;
    for (struct bytes line; lines_next(&lines, &line);)
        count++;
    struct decoded trial;
    struct error ignored;
    decoded_init(&trial);
    trial.file_name = "";
    format->decode(&trial, "", start, &ignored);
    bool fit = trial.skipped_lines <= count / 2 + 1;
    decoded_free(&trial);
    return fit;
}

/* A folded stack shows its format only at its end, and may be very deep. */
static bool may_be_profile(struct bytes start) {
    const struct input_format *format = format_by_contents(start, false);
    if (format)
        return (format != &perf_script_format && format != &folded_format) ||
               most_lines_fit(format, start);
    bool is_one_line = !memchr(start.data, '\n', start.size) && !memchr(start.data, 0, start.size);
    return is_utf16(start) || perf_starts_recording(start) ||
           (is_one_line && memchr(start.data, ';', start.size));
}

struct input_decoding {
    const struct input *input;
    const struct path_rules *rules;
    const struct input_format *format; /* NULL if the contents must tell, and for a recording */
    struct buffer *contents;
    struct decoded *decoded;
};

static bool decode_recording(const struct input_decoding *decoding, struct perf_input recording,
                             struct error *error) {
    recording.slices = &decoding->input->parts;
    recording.rules = decoding->rules;
    return perf_recording_decode(decoding->decoded, &recording, error);
}

static bool decode_whole(struct input_decoding *decoding, const char *path, struct error *error) {
    struct bytes bytes = buffer_bytes(decoding->contents);
    if (bytes.size == 0)
        return fail(error, "the file is empty");
    if (is_utf16(bytes))
        return fail(error, "this is UTF-16 text; convert it to UTF-8");
    return decoding->format ? decoding->format->decode(decoding->decoded, path, bytes, error)
                            : fail(error, UNKNOWN_FORMAT);
}

static const struct input_format *format_in_pieces(struct bytes start) {
    for (size_t i = 0; formats[i]; i++) {
        if (formats[i]->decode_pieces && formats[i]->recognizes(start))
            return formats[i];
    }
    return NULL;
}

static bool decode_open_file(struct input_decoding *decoding, struct contents_reader *reader,
                             const char *path, struct error *error) {
    struct bytes start = buffer_bytes(decoding->contents);
    bool is_named = decoding->format != NULL;
    bool is_recording = !is_named && perf_starts_recording(start);
    if (is_recording && !reader->is_gzipped)
        return decode_recording(
            decoding, (struct perf_input){NULL, reader->descriptor, .start = start}, error);
    if (!is_named)
        decoding->format = format_in_pieces(start);
    if ((is_named || !decoding->format) &&
        !contents_read_rest(reader, is_named ? NULL : may_be_profile, error))
        return false;
    struct bytes all = buffer_bytes(decoding->contents);
    if (is_recording)
        return decode_recording(decoding, (struct perf_input){NULL, -1, .start = all}, error);
    if (!decoding->format && all.size)
        decoding->format = format_by_contents(all, false);
    return decoding->format && decoding->format->decode_pieces
               ? decoding->format->decode_pieces(decoding->decoded, &reader->pieces, error)
               : decode_whole(decoding, path, error);
}

static bool decode_file(struct input_decoding *decoding, const char *path, struct error *error) {
    const char *name = decoding->decoded->file_name = input_name(path);
    bool done;
    if (decoding->format && decoding->format->is_binary) {
        if (!file_read(path, decoding->contents, error))
            return false;
        done = decode_whole(decoding, path, error);
    } else if (!decoding->format && strcmp(path, "-") != 0 && perf_path_is_recording(path)) {
        done = decode_recording(decoding, (struct perf_input){.path = path}, error);
    } else {
        struct contents_reader reader;
        done = contents_open(&reader, path, decoding->contents, error) &&
               decode_open_file(decoding, &reader, path, error);
        contents_close(&reader);
    }
    return done || fail_in(error, "%s", name);
}

bool input_decode(const struct input *input, const struct path_rules *rules,
                  struct buffer *contents, struct decoded *decoded, struct error *error) {
    decoded_clear(decoded);
    struct input_decoding decoding = {input, rules, input->format, contents, decoded};
    if (!decode_file(&decoding, input->path, error))
        return false;
    const struct input_format *format = decoding.format;
    for (size_t i = 0; format && i < input->parts.count; i++) {
        if (!decode_file(&decoding, input->parts.items[i], error))
            return false;
    }
    for (size_t i = 0; i < decoded->profile_count; i++) {
        struct profile *profile = &decoded->profiles.items[i];
        if (!profile->strings[PROFILE_PATH])
            profile_set_string(profile, PROFILE_PATH, bytes_of_string(input->path));
        if (input->run)
            profile_set_string(profile, PROFILE_RUN, bytes_of_string(input->run));
    }
    if (!format || format->lacks_ranks)
        input_assign_rank(input, decoded);
    for (size_t i = 0; i < decoded->profile_count; i++)
        profile_complete_tuple(&decoded->profiles.items[i]);
    return true;
}
