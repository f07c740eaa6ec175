/* Follows the records of a recording: who runs, with what mapped, and where the samples fall. */
#include "format/perf/data/call_paths.h"
#include "format/perf/data/record_queue.h"

#include <inttypes.h>
#include <sys/stat.h>

enum {
    MISC_FORK_EXEC = 1 << 13, /* perf made the record up, for a process that was running */
    MISC_COMM_EXEC = 1 << 13,
    MISC_SWITCH_OUT = 1 << 13,
    MISC_SWITCH_OUT_PREEMPT = 1 << 14,
};

/* What the codec keeps of a thread, beside its costs. */
struct recorded_thread {
    struct perf_space *space;
    struct perf_last_path path;
};

struct recording {
    struct perf_header header;
    struct perf_samples samples;
    struct perf_code_map map;
    struct perf_call_paths paths;
    ARRAY(struct recorded_thread) threads; /* by their numbers */
    struct perf_thread *last_thread;
    struct id_map counter_numbers; /* from the id of a counter in a group to a position + 1 */
    ARRAY(uint64_t) counts;        /* what each read last */
    bool has_metrics, awaits_exec;
    uint64_t sample_count, lost, lost_samples, unreadable;
    struct kernel_names kernel;
};

static struct perf_thread *thread_of(struct recording *recording, uint32_t pid, uint32_t tid) {
    struct perf_thread *thread = recording->last_thread;
    if (thread && thread->tid == tid && thread->pid == pid)
        return thread;
    thread = recording->last_thread = perf_samples_thread(&recording->samples, pid, tid);
    if (thread->number >= recording->threads.count) {
        array_extend(&recording->threads, (size_t)thread->number + 1);
        recording->threads.items[thread->number].space = perf_space_of(&recording->map, pid);
        thread->command = tid ? 0 : names_add(&recording->samples.commands, "swapper");
    }
    return thread;
}

static uint64_t time_of(const struct recording *recording, uint64_t time) {
    return time && time <= INT64_MAX ? time + recording->header.clock_offset : 0;
}

/* Wall time comes first, which makes it the default. But in a recording of whole CPUs it would be
 * mostly that of sleeping daemons, so there it comes last. Where no event tells time, it could not
 * say where the time went, and is left out. */
static bool add_metrics(struct recording *recording, bool is_of_cpus, struct error *error) {
    struct perf_samples *samples = &recording->samples;
    bool has_switches = false;
    recording->has_metrics = true;
    enum perf_event_kind best = PERF_EVENT_SWITCH;
    for (size_t i = 0; i < recording->header.events.count; i++) {
        const struct perf_event *event = &recording->header.events.items[i];
        char *name = perf_event_name(event);
        has_switches |= event->context_switch;
        if (!perf_event_is_dummy(event))
            best = MAX(best, perf_event_kind_of(name));
        free(name);
    }
    has_switches &= best != PERF_EVENT_OTHER;
    if (has_switches && !is_of_cpus && !perf_samples_expect_switches(samples, error))
        return false;
    for (size_t i = 0; i < recording->header.events.count; i++) {
        struct perf_event *event = &recording->header.events.items[i];
        if (perf_event_is_dummy(event))
            continue;
        char *name = perf_event_name(event);
        bool has_periods = event->sample_type & (PERF_HAS_PERIOD | PERF_HAS_READ) || !event->freq;
        event->has_metric =
            perf_samples_add_metric(samples, name, has_periods, &event->metric, error);
        free(name);
        if (!event->has_metric)
            return false;
    }
    return !has_switches || !is_of_cpus || perf_samples_expect_switches(samples, error);
}

/* Only the leader of a group takes samples, and they hold how far each counter has come. */
static void add_counters(struct recording *recording, const struct perf_sample *sample,
                         struct perf_thread *thread, struct perf_count count) {
    struct perf_header *header = &recording->header;
    for (size_t at = 0; at < sample->counters.size; at += sample->counter_size) {
        const uint8_t *counter = sample->counters.data + at;
        uint64_t value = perf_load64(counter, header->is_big_endian);
        uint64_t id = perf_load64(counter + sample->counter_id_offset, header->is_big_endian);
        const struct perf_event *event = perf_header_event(header, id);
        if (!event || !event->has_metric)
            continue;
        uint64_t key = id ^ (event->inherit ? (uint64_t)thread->number << 40 : 0);
        uint32_t number = id_map_number(&recording->counter_numbers, key, NULL);
        array_extend(&recording->counts, number);
        uint64_t *last = &recording->counts.items[number - 1];
        count.metric = &event->metric;
        count.period = value >= *last ? value - *last : value;
        *last = value;
        if (count.period)
            perf_samples_add(&recording->samples, thread, count);
    }
}

static void add_sample(struct recording *recording, const struct perf_sample *sample) {
    const struct perf_stamp *stamp = &sample->stamp;
    struct perf_thread *thread = thread_of(recording, stamp->pid, stamp->tid);
    struct recorded_thread *own = &recording->threads.items[thread->number];
    struct perf_count count = {
        &stamp->event->metric, sample->period, time_of(recording, stamp->time),
        perf_call_path(&recording->paths, sample, own->space, thread, &own->path)};
    recording->sample_count++;
    if (sample->counters.size)
        add_counters(recording, sample, thread, count);
    else if (stamp->event->has_metric)
        perf_samples_add(&recording->samples, thread, count);
    if (recording->paths.has_kernel_frames && !recording->kernel.workers)
        kernel_names_open(&recording->kernel, &recording->map);
}

static void take_command(struct recording *recording, struct perf_record record) {
    uint64_t time = time_of(recording, perf_read_stamp(&recording->header, &record).time);
    uint32_t pid = perf_u32(&record.body);
    struct perf_thread *thread = thread_of(recording, pid, perf_u32(&record.body));
    thread->command =
        names_add_bytes(&recording->samples.commands, perf_text(&record.body, UINT64_MAX));
    if (record.misc & MISC_COMM_EXEC && time) {
        perf_code_map_exec(&recording->map, pid);
        recording->awaits_exec = false;
    }
    if (!thread->timing.span.end && !recording->awaits_exec)
        perf_timing_note(&recording->samples, thread, time);
}

/* A new thread waits for a CPU until its first switch. */
static void take_fork_or_exit(struct recording *recording, struct perf_record record) {
    struct perf_samples *samples = &recording->samples;
    uint64_t time = time_of(recording, perf_read_stamp(&recording->header, &record).time);
    uint32_t pid = perf_u32(&record.body);
    uint32_t parent_pid = perf_u32(&record.body);
    struct perf_thread *thread = thread_of(recording, pid, perf_u32(&record.body));
    if (record.type == PERF_EXIT) {
        perf_timing_switch_in(samples, thread, time);
        return;
    }
    uint32_t command = thread_of(recording, parent_pid, perf_u32(&record.body))->command;
    thread->command = time || !thread->command ? command : thread->command;
    perf_timing_note(samples, thread, time);
    if (samples->has_switches)
        perf_timing_switch_out(samples, thread, time, true);
    if (pid == parent_pid)
        return;
    *id_map_place(&samples->parents, pid) = parent_pid;
    if (!(record.misc & MISC_FORK_EXEC))
        perf_code_map_fork(&recording->map, parent_pid, pid);
}

static void take_switch(struct recording *recording, const struct perf_record *record) {
    struct perf_stamp stamp = perf_read_stamp(&recording->header, record);
    struct perf_thread *thread = thread_of(recording, stamp.pid, stamp.tid);
    uint64_t time = time_of(recording, stamp.time);
    if (record->misc & MISC_SWITCH_OUT)
        perf_timing_switch_out(&recording->samples, thread, time,
                               record->misc & MISC_SWITCH_OUT_PREEMPT);
    else
        perf_timing_switch_in(&recording->samples, thread, time);
}

static bool take_record(void *argument, const struct perf_record *record, struct error *error) {
    struct recording *recording = argument;
    struct perf_fields body = record->body;
    struct perf_sample sample;
    uint32_t type = record->type;
    bool is_switch = type == PERF_SWITCH || type == PERF_SWITCH_CPU_WIDE;
    if (recording->awaits_exec && (type == PERF_SAMPLE || is_switch))
        return true;
    if (!recording->has_metrics && (type == PERF_SAMPLE || is_switch) &&
        !add_metrics(recording, type == PERF_SWITCH_CPU_WIDE, error))
        return false;
    if (type == PERF_SAMPLE && perf_read_sample(&recording->header, record, &sample))
        add_sample(recording, &sample);
    else if (type == PERF_SAMPLE)
        recording->unreadable++;
    else if (is_switch && recording->samples.has_switches)
        take_switch(recording, record);
    else if (type == PERF_MMAP || type == PERF_MMAP2)
        perf_code_map_add(&recording->map, *record);
    else if (type == PERF_COMM)
        take_command(recording, *record);
    else if (type == PERF_FORK || type == PERF_EXIT)
        take_fork_or_exit(recording, *record);
    else if (type == PERF_LOST_SAMPLES)
        recording->lost_samples += perf_u64(&body);
    else if (type == PERF_LOST && perf_words(&body, 1).size)
        recording->lost += perf_u64(&body);
    return true;
}

static bool read_part(struct recording *recording, const struct perf_input *input,
                      struct error *error) {
    struct stat status;
    bool is_known = input->path ? stat(input->path, &status) == 0
                                : fstat(input->descriptor, &status) == 0 && S_ISREG(status.st_mode);
    recording->map.written = is_known ? status.st_mtime : 0;
    return perf_visit_records(input, &recording->header, take_record, recording, error);
}

/* Newer perfs count the records that did not fit a buffer once more at the end. */
static void warn_of_losses(const struct recording *recording, struct decoded *decoded) {
    const struct perf_header *header = &recording->header;
    uint64_t lost = MAX(recording->lost, recording->lost_samples);
    if (header->is_unfinished)
        decoded_warn(decoded, "perf did not finish it, so the end of the run is missing");
    else if (header->is_cut)
        decoded_warn(decoded, "it is cut short, so the end of the run may be missing");
    if (lost)
        decoded_warn(decoded,
                     "perf lost %" PRIu64 " samples or other records and kept %" PRIu64
                     " samples, so some cost is missing; record at a lower rate with -F",
                     lost, recording->sample_count);
    if (recording->paths.lacks_unwinder)
        decoded_warn(decoded, "only the stacks of x86-64, AArch64 and ppc64le can be unwound; "
                              "record with frame pointers and perf record -g");
    if (recording->paths.has_deferred_stacks)
        decoded_warn(decoded, "its stacks in user space were deferred, and are not read; record "
                              "without 'defer' in --call-graph");
    perf_warn_of_modules(&recording->map, decoded);
}

static bool finish(struct recording *recording, const struct perf_input *input,
                   struct error *error) {
    struct decoded *decoded = recording->samples.decoded;
    const struct perf_header *header = &recording->header;
    if (recording->unreadable)
        return fail(error, "it is damaged: %" PRIu64 " samples do not fit their events",
                    recording->unreadable);
    if (!recording->sample_count && header->is_of_counts)
        return fail(error, "it holds the totals of perf stat, and no samples; measure with "
                           "hpc-record or perf record");
    if (!recording->sample_count && !input->may_be_empty)
        return fail(error, header->is_cut || header->is_unfinished
                               ? "it is cut short before its first sample"
                               : "it holds no samples");
    if (!recording->has_metrics && !add_metrics(recording, false, error))
        return false;
    perf_samples_finish(&recording->samples, bytes_of_string(header->host ? header->host : ""));
    warn_of_losses(recording, decoded);
    perf_name_frames(&recording->map, &recording->kernel, decoded);
    return true;
}

static void free_recording(struct recording *recording) {
    kernel_names_free(&recording->kernel);
    for (size_t i = 0; i < recording->threads.count; i++) {
        array_free(&recording->threads.items[i].path.steps);
        array_free(&recording->threads.items[i].path.frames);
    }
    array_free(&recording->threads);
    array_free(&recording->paths.places);
    array_free(&recording->counts);
    id_map_free(&recording->counter_numbers);
    perf_code_map_free(&recording->map);
    perf_samples_free(&recording->samples);
    perf_header_free(&recording->header);
}

bool perf_recording_decode(struct decoded *decoded, const struct perf_input *input,
                           struct error *error) {
    decoded_memory(decoded, 0, NULL);
    decoded_clear_metrics(decoded);
    struct recording recording = {.header.clock_offset = input->clock_offset,
                                  .awaits_exec = input->starts_at_exec,
                                  .samples = {decoded, "perf record", .has_pids = true}};
    for (uint32_t marker = 0; marker < PERF_MARKERS; marker++)
        recording.samples.markers[marker] = marker;
    perf_code_map_init(&recording.map, &recording.header, input->rules);
    recording.paths = (struct perf_call_paths){&recording.map, .tree = &decoded->tree};
    bool done = read_part(&recording, input, error);
    for (size_t i = 0; done && input->slices && i < input->slices->count; i++) {
        struct perf_input slice = {.path = input->slices->items[i]};
        done = read_part(&recording, &slice, error) || fail_in(error, "its slice %s", slice.path);
    }
    done = done && finish(&recording, input, error);
    if (!done)
        decoded_clear_profiles(decoded); /* whose scopes are still numbers of frames */
    free_recording(&recording);
    return done;
}
