#include "format/intake.h"

#include "base/workers.h"
#include "format/import.h"

#include <assert.h>

/* One thread takes over what the others decode, and cannot keep more than this many busy. */
enum {
    MOST_USEFUL_JOBS = 8
};

struct slot {
    struct task task;
    const struct input *input;
    struct buffer contents;
    struct decoded decoded;
    struct import import;
    bool is_sound;
    struct error error;
};

struct intake {
    const struct intake_options *options;
    struct dataset *dataset;
    profile_visitor *visit;
    void *argument;
    size_t damaged;
    struct string_list warnings; /* those that have been shown */
};

static void decode(struct task *task) {
    struct slot *slot = (struct slot *)task;
    slot->is_sound = input_decode(slot->input, &slot->contents, &slot->decoded, &slot->error);
}

static void show_warnings(struct intake *intake, const struct slot *slot) {
    for (size_t i = 0; i < slot->decoded.warnings.count; i++) {
        const char *warning = slot->decoded.warnings.items[i];
        if (!string_list_has(&intake->warnings, warning)) {
            message_warning("%s: %s", input_name(slot->input->path), warning);
            string_list_add(&intake->warnings, warning);
        }
    }
}

static bool hand_over(struct intake *intake, struct slot *slot, struct error *error) {
    const struct intake_options *options = intake->options;
    if (!slot->is_sound) {
        intake->damaged++;
        if (options->skips_damaged)
            message_warning("skipped %s", slot->error.message);
        else
            message_error("%s", slot->error.message);
    }
    if (!slot->is_sound || (intake->damaged && !options->skips_damaged))
        return true;
    for (size_t i = 0; i < slot->decoded.profile_count; i++) {
        struct profile *profile = &slot->decoded.profiles.items[i];
        if (options->programs.count &&
            !string_list_has(&options->programs, profile_string(profile, PROFILE_PROGRAM)))
            continue;
        show_warnings(intake, slot);
        if (!import_profile(&slot->import, &slot->decoded, profile, intake->dataset, error))
            return fail_in(error, "%s", input_name(slot->input->path));
        if (!intake->visit(profile, intake->argument, error))
            return false;
    }
    return true;
}

static bool run_ring(struct intake *intake, const struct inputs *inputs, struct slot *slots,
                     size_t slot_count, struct workers *workers, struct error *error) {
    size_t count = inputs->files.count;
    size_t submitted = 0;
    assert(slot_count > 0);
    for (size_t next = 0; next < count; next++) {
        for (; submitted < MIN(next + slot_count, count); submitted++) {
            struct slot *slot = &slots[submitted % slot_count];
            slot->input = &inputs->files.items[submitted];
            workers_submit(workers, &slot->task);
        }
        workers_wait(workers, &slots[next % slot_count].task);
        if (!hand_over(intake, &slots[next % slot_count], error))
            return false;
        message_progress(next + 1, count, "files");
    }
    return true;
}

bool intake_run(const struct inputs *inputs, const struct intake_options *options,
                struct dataset *dataset, profile_visitor *visit, void *argument,
                struct error *error) {
    unsigned jobs = MIN(options->jobs, MOST_USEFUL_JOBS);
    size_t slot_count = jobs > 1 ? 2 * (size_t)jobs : 1;
    struct slot *slots = allocate(slot_count, sizeof *slots);
    for (size_t i = 0; i < slot_count; i++) {
        slots[i].task.run = decode;
        slots[i].import.group = options->group;
        decoded_init(&slots[i].decoded);
    }
    struct workers *workers = workers_create(jobs);
    struct intake intake = {options, dataset, visit, argument, 0, {0}};
    bool done = run_ring(&intake, inputs, slots, slot_count, workers, error);
    workers_destroy(workers);
    for (size_t i = 0; i < slot_count; i++) {
        array_free(&slots[i].contents);
        decoded_free(&slots[i].decoded);
        import_free(&slots[i].import);
    }
    free(slots);
    string_list_free(&intake.warnings);
    if (done && intake.damaged && !options->skips_damaged)
        return fail(error, "%zu of %zu files cannot be read; --skip-damaged goes on without them",
                    intake.damaged, inputs->files.count);
    return done;
}
