#include "tau_text.h"

#include "aggregate.h"
#include "base/number.h"
#include "row_label.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ATTRIBUTE(name) "<attribute><name>" name "</name><value>"
#define END "</value></attribute>"
#define WRITTEN ATTRIBUTE("hpcprobe Timestamp")
#define FAMILY ATTRIBUTE("hpcprobe Run")
#define JOB ATTRIBUTE("hpcprobe Job")
#define JOB_DIGITS "%020" PRIu64 /* of fixed width, for tau_change_job() */
#define CONTEXT ATTRIBUTE("hpcprobe Context")

/* The stamp lies within this many bytes from the start of a file. */
enum {
    STAMP_REACH = 1024
};

static void add_xml(struct whole_file *file, const char *text) {
    for (; *text; text++) {
        if (strchr("<>&#", *text))
            whole_file_printf(file, "&#%d;", *text);
        else
            whole_file_printf(file, "%c", (uint8_t)*text < ' ' ? '?' : *text);
    }
}

/* Hatchet takes the first value for the metric's name. */
void tau_write_metadata(struct whole_file *file, struct run_stamp stamp) {
    char host[HOST_NAME_MAX + 1] = "", program[PATH_MAX] = "";
    gethostname(host, sizeof host - 1);
    bool has_path = readlink("/proc/thread-self/exe", program, sizeof program - 1) > 0;
    whole_file_add(file, "<metadata>" ATTRIBUTE("Metric Name") "TIME" END);
    whole_file_printf(file, WRITTEN "%" PRIu64 END, stamp.written);
    whole_file_printf(file, CONTEXT "%s" END, stamp.is_context_chosen ? "chosen" : "automatic");
    whole_file_printf(file, FAMILY "%" PRIu64 END, stamp.family);
    whole_file_printf(file, JOB JOB_DIGITS END, stamp.job);
    whole_file_printf(file, ATTRIBUTE("pid") "%d" END, getpid());
    whole_file_add(file, ATTRIBUTE("Hostname"));
    add_xml(file, host);
    whole_file_add(file, END ATTRIBUTE("Executable"));
    add_xml(file, has_path ? program : program_invocation_name);
    whole_file_add(file, END "</metadata>\n");
}

static uint64_t read_attribute(const char *metadata, const char *attribute) {
    const char *found = strstr(metadata, attribute);
    return found ? strtoull(found + strlen(attribute), NULL, 10) : 0;
}

bool tau_read_stamp(const char *path, struct run_stamp *stamp) {
    char start[STAMP_REACH];
    file_read_start(path, start, sizeof start);
    *stamp = (struct run_stamp){.written = read_attribute(start, WRITTEN),
                                .family = read_attribute(start, FAMILY),
                                .job = read_attribute(start, JOB),
                                .is_context_chosen = strstr(start, CONTEXT "chosen") != NULL};
    return stamp->written != 0;
}

void tau_change_job(const char *path, uint64_t job) {
    char start[STAMP_REACH];
    file_read_start(path, start, sizeof start);
    const char *found = strstr(start, JOB);
    int descriptor = found ? open(path, O_WRONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return;
    char digits[DECIMAL_SIZE];
    int size = snprintf(digits, sizeof digits, JOB_DIGITS, job);
    if (pwrite(descriptor, digits, (size_t)size, found + strlen(JOB) - start) != size)
        report_failure(path, errno);
    close(descriptor);
}

bool tau_is_own_event_table(const char *path) {
    static const char first_events[] = "\n0 \"cond_wait\"\n1 \"cond_signal\"\n";
    char start[64];
    file_read_start(path, start, sizeof start);
    return strstr(start, first_events) == start + strspn(start, "0123456789");
}

static void add_microseconds(struct whole_file *file, uint64_t nanoseconds) {
    char text[DECIMAL_SIZE + 1] = "";
    whole_file_add(file, " ");
    whole_file_add(file, decimal_spell(text + DECIMAL_SIZE, nanoseconds, 3));
}

static void add_row(struct whole_file *file, struct snapshot_row *row) {
    struct snapshot_row *step = row;
    for (; step->parent; step = step->parent)
        step->parent->toward = step;
    whole_file_add(file, "\"");
    for (; step != row; step = step->toward) {
        whole_file_add(file, step->label);
        whole_file_add(file, " => ");
    }
    whole_file_add(file, row->label);
    whole_file_printf(file, "\" %" PRIu64 " %" PRIu64, row->calls, row->child_calls);
    add_microseconds(file, row->exclusive);
    add_microseconds(file, row->inclusive);
    whole_file_add(file,
                   row->parent ? " 0 GROUP=\"TAU_CALLPATH\"\n" : " 0 GROUP=\"TAU_DEFAULT\"\n");
}

void tau_write_profile(struct whole_file *file, struct snapshot *snapshot, struct run_stamp stamp) {
    const struct trie *tables[] = {&snapshot->flat_rows, &snapshot->path_rows};
    size_t count = 1;
    for (size_t i = 0; i < 2; i++) {
        for (const struct snapshot_row *row = trie_first(tables[i]); row; row = trie_next(row))
            count += row->is_used;
    }
    whole_file_printf(file, "%zu templated_functions_MULTI_TIME\n", count);
    whole_file_add(file, "# Name Calls Subrs Excl Incl ProfileCalls # ");
    tau_write_metadata(file, stamp);
    add_row(file, &snapshot->root);
    for (size_t i = 0; i < 2; i++) {
        for (struct snapshot_row *row = trie_first(tables[i]); row; row = trie_next(row)) {
            if (row->is_used)
                add_row(file, row);
        }
    }
    whole_file_add(file, "0 aggregates\n");
}

static void add_quoted(struct whole_file *file, const char *text) {
    whole_file_add(file, " \"");
    for (const char *at = text; *at; at++) {
        char spelling[5];
        label_spell(text, at, spelling);
        if (spelling[0] == '"' || spelling[0] == '\\')
            whole_file_add(file, "\\");
        whole_file_add(file, spelling);
    }
    whole_file_add(file, "\"");
}

static void add_aggregate(struct whole_file *file, const struct aggregate *aggregate,
                          size_t event_count) {
    size_t count = 0;
    for (const struct event_counter *each = trie_first(&aggregate->counters); each;
         each = trie_next(each))
        count += (size_t)each->event < event_count;
    whole_file_printf(file, "%zu %" PRIu64 " %" PRIu64 " %" PRIu64, count, aggregate->elements,
                      aggregate->dimension, aggregate->size);
    for (const struct event_counter *each = trie_first(&aggregate->counters); count;
         each = trie_next(each)) {
        if ((size_t)each->event < event_count) {
            whole_file_printf(file, " %d %" PRIu64, each->event, (uint64_t)each->count);
            count--;
        }
    }
    for (size_t i = 0; i < AGGREGATE_NAMES; i++)
        add_quoted(file, aggregate->names[i]);
    whole_file_add(file, "\n");
}

static size_t add_events(struct whole_file *file, const char *heading) {
    size_t count = trie_count(&events);
    whole_file_printf(file, "%zu%s\n", count, heading);
    const struct counted_event *event = trie_first(&events);
    for (size_t i = 0; i < count; i++, event = trie_next(event)) {
        whole_file_printf(file, "%d", event->id);
        add_quoted(file, event->entry.key);
        whole_file_add(file, "\n");
    }
    return count;
}

/* TAU's pprof gives up on a file with aggregates in their old place, but ignores what follows the
 * user events. The events' names come too, because each process numbers its own. */
void tau_write_aggregates(struct whole_file *file) {
    size_t count = trie_count(&aggregates);
    if (count == 0)
        return;
    whole_file_add(file, "0 userevents\n# eventname numevents max min mean sumsqr\n");
    size_t event_count = add_events(file, " counters");
    whole_file_printf(file, "%zu aggregates\n", count);
    for (const struct aggregate *each = trie_first(&aggregates); count--; each = trie_next(each))
        add_aggregate(file, each, event_count);
}

void tau_write_event_table(struct whole_file *file) {
    add_events(file, "");
}
