#include "read/repeats.h"

#include "base/file.h"
#include "base/text.h"
#include "read/input_decode.h"

#include <math.h>
#include <sys/stat.h>

/* Files that were copied have times that say nothing, and lie closer than this. */
static const double LEAST_RUN_SECONDS = 0.1;

/* Nanoseconds between two runs' traces. A child's first sample follows its parent's last sooner. */
static const uint64_t LEAST_PAUSE = 30000000;

struct named_process {
    struct input **files; /* its main thread's first */
    size_t count;
    double end;            /* when that was written */
    struct time_span span; /* of its trace, if that was looked at */
    unsigned run;          /* from 0 */
};

struct process_list {
    struct named_process *items;
    size_t count;
};

static const struct input_order *order_of(const struct named_process *process) {
    return &process->files[0]->order;
}

static int compare_processes_of(const struct input *a, const struct input *b) {
    if (a->run != b->run)
        return strcmp(a->run, b->run);
    if (a->order.rank != b->order.rank)
        return COMPARE(a->order.rank, b->order.rank);
    return a->order.host != b->order.host ? COMPARE(a->order.host, b->order.host)
                                          : COMPARE(a->order.pid, b->order.pid);
}

static int compare_files(const void *left, const void *right) {
    const struct input *a = *(struct input *const *)left;
    const struct input *b = *(struct input *const *)right;
    int order = compare_processes_of(a, b);
    if (order || a->order.thread == b->order.thread)
        return order ? order : COMPARE(b->order.generation, a->order.generation);
    return COMPARE(a->order.thread, b->order.thread);
}

static int compare_ends(const void *left, const void *right) {
    const struct named_process *a = left;
    const struct named_process *b = right;
    return a->end != b->end ? COMPARE(a->end, b->end) : COMPARE(a->files, b->files);
}

static int compare_starts(const void *left, const void *right) {
    const struct named_process *a = left;
    const struct named_process *b = right;
    return a->span.start != b->span.start ? COMPARE(a->span.start, b->span.start)
                                          : compare_ends(left, right);
}

/* The processes at the start of the list that have the rank of the first. */
static struct process_list first_rank(struct process_list list) {
    size_t count = 0;
    while (count < list.count && order_of(&list.items[count])->rank == order_of(list.items)->rank)
        count++;
    return (struct process_list){list.items, count};
}

static struct process_list after(struct process_list list, struct process_list start) {
    return (struct process_list){list.items + start.count, list.count - start.count};
}

static void sort_by_end(struct process_list rank) {
    for (size_t i = 0; i < rank.count; i++) {
        struct stat status;
        if (stat(rank.items[i].files[0]->path, &status) == 0)
            rank.items[i].end =
                (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9;
    }
    qsort(rank.items, rank.count, sizeof *rank.items, compare_ends);
}

/* Takes the spans from the profiles. False if these are of several programs, as in a script's run.
 * A file that is damaged is reported when it is read for its values. */
static bool read_spans(struct process_list rank, bool *has_spans) {
    struct decoded decoded;
    struct buffer contents = {0};
    struct error ignored;
    char *program = NULL;
    bool is_one_program = true;
    decoded_init(&decoded);
    *has_spans = true;
    for (size_t i = 0; is_one_program && i < rank.count; i++) {
        if (input_decode(rank.items[i].files[0], NULL, &contents, &decoded, &ignored) &&
            decoded.profile_count) {
            const struct profile *profile = &decoded.profiles.items[0];
            rank.items[i].span = trace_stated_span(&profile->trace);
            program = program ? program : copy_string(profile_string(profile, PROFILE_PROGRAM));
            is_one_program = strcmp(program, profile_string(profile, PROFILE_PROGRAM)) == 0;
        }
        *has_spans &= rank.items[i].span.end != 0;
    }
    free(program);
    array_free(&contents);
    decoded_free(&decoded);
    return is_one_program;
}

/* A parent that waits for its child has no samples of CPU time, so its trace ends early. But it is
 * written after the child, which shows unless the files were copied. */
static bool is_outlived(const struct named_process *process, double latest_end) {
    return process->end < latest_end && fabs(process->end - (double)process->span.end / 1e9) < 1;
}

/* A run starts when all earlier processes have ended. One that is another's copy is a run too. */
static void number_by_spans(struct process_list rank) {
    qsort(rank.items, rank.count, sizeof *rank.items, compare_starts);
    struct time_span run = rank.items[0].span;
    double latest_end = rank.items[0].end;
    for (size_t i = 1; i < rank.count; i++) {
        struct time_span span = rank.items[i].span;
        bool is_later =
            span.start > run.end + LEAST_PAUSE && !is_outlived(&rank.items[i], latest_end);
        bool is_new = is_later || (span.start == run.start && span.end == run.end);
        rank.items[i].run = rank.items[i - 1].run + is_new;
        run = is_new ? span : (struct time_span){run.start, MAX(run.end, span.end)};
        latest_end = fmax(latest_end, rank.items[i].end);
    }
}

/* Without traces, ids tell the order in which processes began: a parent began before its children,
 * and ends after them. So a run ends with a process if none that ends later began before it. */
static void number_by_ids(struct process_list rank) {
    bool is_mpi = order_of(rank.items)->rank > 0;
    bool *ends_run = allocate(rank.count, sizeof *ends_run);
    uint64_t first_later = UINT64_MAX;
    for (size_t i = rank.count - 1; i-- > 0;) {
        const struct input_order *next = order_of(&rank.items[i + 1]);
        bool has_moved = order_of(&rank.items[i])->host != next->host;
        first_later = has_moved ? UINT64_MAX : MIN(first_later, next->pid);
        ends_run[i] = order_of(&rank.items[i])->pid < first_later &&
                      (is_mpi || (!has_moved &&
                                  rank.items[i + 1].end - rank.items[i].end >= LEAST_RUN_SECONDS));
    }
    for (size_t i = 1; i < rank.count; i++)
        rank.items[i].run = rank.items[i - 1].run + ends_run[i - 1];
    free(ends_run);
}

/* Another rank's processes follow those of the numbered one: in order if they are as many, and
 * otherwise, as where the runs differ in size, by which ended at the same time. */
static void follow(struct process_list rank, struct process_list numbered) {
    sort_by_end(rank);
    for (size_t i = 0; i < rank.count; i++) {
        struct named_process *process = &rank.items[i];
        const struct named_process *match = &numbered.items[rank.count == numbered.count ? i : 0];
        for (size_t at = 1; rank.count != numbered.count && at < numbered.count; at++) {
            if (fabs(numbered.items[at].end - process->end) < fabs(match->end - process->end))
                match = &numbered.items[at];
        }
        process->run = match->run;
    }
}

/* Rank 0 also has all that never learnt its rank, such as wrappers, so the next one decides. */
static bool number_runs(struct process_list all) {
    struct process_list decider = first_rank(all);
    if (order_of(all.items)->rank == 0 && decider.count < all.count)
        decider = first_rank(after(all, decider));
    bool has_spans;
    if (decider.count < 2 || !read_spans(decider, &has_spans))
        return false;
    sort_by_end(decider);
    if (has_spans)
        number_by_spans(decider);
    else
        number_by_ids(decider);
    if (decider.items[decider.count - 1].run == 0)
        return false;
    qsort(decider.items, decider.count, sizeof *decider.items, compare_ends);
    for (struct process_list rest = all; rest.count; rest = after(rest, first_rank(rest))) {
        if (rest.items != decider.items)
            follow(first_rank(rest), decider);
    }
    return true;
}

static void name_runs(struct names *runs, struct process_list all) {
    for (const struct named_process *process = all.items; process < all.items + all.count;
         process++) {
        if (process->run == 0)
            continue;
        char *name = format_string("%s #%u", process->files[0]->run, process->run + 1);
        for (size_t i = 0; i < process->count; i++)
            process->files[i]->run = names_get(runs, names_add(runs, name));
        free(name);
    }
}

void inputs_part_repeats(struct inputs *inputs, struct names *runs) {
    ARRAY(struct input *) files = {0};
    ARRAY(struct named_process) processes = {0};
    for (size_t i = 0; i < inputs->files.count; i++) {
        if (inputs->files.items[i].order.pid && inputs->files.items[i].run)
            array_push(&files, &inputs->files.items[i]);
    }
    array_sort(&files, compare_files);
    for (size_t i = 0; i < files.count; i++) {
        if (i == 0 || compare_processes_of(files.items[i - 1], files.items[i]) != 0)
            array_push(&processes, (struct named_process){.files = &files.items[i]});
        array_last(&processes).count++;
    }
    for (size_t first = 0, end = 0; first < processes.count; first = end) {
        const char *directory = processes.items[first].files[0]->run;
        while (end < processes.count && processes.items[end].files[0]->run == directory)
            end++;
        struct process_list all = {processes.items + first, end - first};
        if (number_runs(all))
            name_runs(runs, all);
    }
    array_free(&files);
    array_free(&processes);
}
