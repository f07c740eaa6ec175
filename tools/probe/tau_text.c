#include "tau_text.h"

#include "aggregate.h"
#include "row_label.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define ATTRIBUTE(name) "<attribute><name>" name "</name><value>"
#define END "</value></attribute>"
#define WRITTEN ATTRIBUTE("hpcprobe Timestamp")
#define CONTEXT ATTRIBUTE("hpcprobe Context")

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
    whole_file_printf(file, ATTRIBUTE("pid") "%d" END, getpid());
    whole_file_add(file, ATTRIBUTE("Hostname"));
    add_xml(file, host);
    whole_file_add(file, END ATTRIBUTE("Executable"));
    add_xml(file, has_path ? program : program_invocation_name);
    whole_file_add(file, END "</metadata>\n");
}

bool tau_read_stamp(const char *path, struct run_stamp *stamp) {
    char start[512];
    file_read_start(path, start, sizeof start);
    const char *written = strstr(start, WRITTEN);
    if (written)
        *stamp = (struct run_stamp){strtoull(written + strlen(WRITTEN), NULL, 10),
                                strstr(start, CONTEXT "chosen") != NULL};
    return written != NULL;
}

/* As integers, since the program's locale may have a decimal comma. */
static void add_microseconds(struct whole_file *file, uint64_t nanoseconds) {
    if (nanoseconds % 1000)
        whole_file_printf(file, " %" PRIu64 ".%03" PRIu64, nanoseconds / 1000, nanoseconds % 1000);
    else
        whole_file_printf(file, " %" PRIu64, nanoseconds / 1000);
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
    whole_file_add(file, row->parent ? " 0 GROUP=\"TAU_CALLPATH\"\n" : " 0 GROUP=\"TAU_DEFAULT\"\n");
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
