/* The question --source: a file's text, and the cost of its lines. */
#include "analysis/answer.h"

#include "analysis/own_rows.h"
#include "base/file.h"
#include "base/text.h"
#include "format/source_copies.h"

/* The number of path components that two paths end with. */
static size_t common_ending(const char *left, const char *right) {
    size_t a = strlen(left);
    size_t b = strlen(right);
    size_t components = 0;
    while (a && b && left[a - 1] == right[b - 1]) {
        a--;
        b--;
        bool both_start_here = (!a || left[a - 1] == '/') && (!b || right[b - 1] == '/');
        if (both_start_here && left[a] != '/')
            components++;
    }
    return components;
}

/* Finds the stream's name for a file, which may since have moved. */
static bool find_recorded(const struct result *lines, const char *file, const char **recorded,
                          struct error *error) {
    char *real = realpath(file, NULL);
    char *wanted = text_copy(bytes_of_string(real && path_is_file(real) ? real : file));
    char *given = text_copy(bytes_of_string(file));
    size_t best = 0;
    const char *rival = NULL;
    for (size_t i = 0; i < lines->rows.count; i++) {
        const char *name = lines->rows.items[i].place.file;
        size_t score = MAX(common_ending(name, wanted), common_ending(name, given));
        if (strcmp(name, given) == 0)
            score = SIZE_MAX;
        if (score > best) {
            best = score;
            *recorded = name;
            rival = NULL;
        } else if (score && score == best && strcmp(name, *recorded) != 0) {
            rival = name;
        }
    }
    free(real);
    free(wanted);
    free(given);
    if (!best)
        return fail(error, "%s: no line of it has cost; --by file lists the files that do", file);
    return !rival || fail(error, "%s: could be %s or %s", file, *recorded, rival);
}

/* A database's own copy comes before a file that only happens to have the name. */
static bool read_source(const struct run *run, const char *file, const char *recorded,
                        struct buffer *text, struct error *error) {
    const struct string_list *databases = &run->dataset.databases;
    if ((databases->count || !path_is_file(file)) && source_read(databases, recorded, text))
        return true;
    if (path_is_file(file))
        return file_read(file, text, error);
    return fail(error, "%s is not %s; give --source the path of a copy", recorded,
                databases->count ? "in the database" : "there");
}

static int compare_lines(const void *left, const void *right) {
    return COMPARE(((const struct result_row *)left)->place.line,
                   ((const struct result_row *)right)->place.line);
}

/* Keeps the first `most` rows of a file, or all, and orders them by line. */
static void keep_file(struct result *lines, const char *recorded, size_t most) {
    size_t kept = 0;
    for (size_t i = 0; i < lines->rows.count && (!most || kept < most); i++) {
        if (strcmp(lines->rows.items[i].place.file, recorded) == 0)
            lines->rows.items[kept++] = lines->rows.items[i];
    }
    lines->rows.count = kept;
    array_sort(&lines->rows, compare_lines);
}

/* A line that spends its time in pow is costly, though it has no cost of its own. A library's file
 * has no lines among own code, and goes by its plain costs. */
static bool choose_lines(struct answer *answer, struct error *error) {
    struct query query = answer->query;
    query.view.is_own_code = !answer->request.run->is_as_measured;
    if (!query_run(&query, &answer->costs, &answer->detail, error))
        return false;
    keep_file(&answer->detail, answer->source_file, answer->terms.rows);
    if (answer->detail.rows.count)
        return true;
    for (size_t i = 0; i < answer->result.rows.count; i++)
        array_push(&answer->detail.rows, answer->result.rows.items[i]);
    keep_file(&answer->detail, answer->source_file, answer->terms.rows);
    return true;
}

/* Both are in the order of lines. */
static void keep_chosen(struct result *lines, const struct result *chosen) {
    size_t kept = 0;
    for (size_t i = 0; i < lines->rows.count; i++) {
        if (bsearch(&lines->rows.items[i], chosen->rows.items, chosen->rows.count,
                    sizeof *chosen->rows.items, compare_lines))
            lines->rows.items[kept++] = lines->rows.items[i];
    }
    lines->rows.count = kept;
}

bool answer_source(struct answer *answer, struct error *error) {
    const char *file = answer->request.question.subject;
    struct result *lines = &answer->result;
    answer->query = (struct query){.view.kind = VIEW_LINE, .needs_source = true};
    answer->source_file = "";
    if (!answer_add_up_costs(answer, error) ||
        !query_run(&answer->query, &answer->costs, lines, error) ||
        !find_recorded(lines, file, &answer->source_file, error))
        return false;
    own_rows_name_calls(lines, &answer->query, &answer->costs);
    if (answer->terms.rows && !choose_lines(answer, error))
        return false;
    keep_file(lines, answer->source_file, 0);
    if (answer->request.question.is_for_data) {
        if (answer->terms.rows)
            keep_chosen(lines, &answer->detail);
        answer_add_rows(answer, &answer->query, lines);
        return true;
    }
    answer->form = ANSWER_SOURCE;
    return read_source(answer->request.run, file, answer->source_file, &answer->source_text, error);
}
