#include "read/intake.h"

#include "base/ordered.h"
#include "read/import.h"

struct slot {
    const struct input *input; /* NULL until the slot is first used */
    struct buffer contents;
    struct decoded decoded;
    struct import import;
    bool is_sound;
    struct error error;
};

struct intake {
    const struct inputs *inputs;
    const struct intake_options *options;
    struct dataset *dataset;
    profile_visitor *visit;
    void *argument;
    size_t damaged;
    struct string_list warnings; /* those that have been shown */
    size_t non_finite_values;
    const char *first_non_finite; /* the path of the first file that had one */
};

/* A damaged file does not stop the rest, so that all of them can be listed. */
static bool decode(void *shared, void *own, size_t item, struct error *error) {
    const struct intake *intake = shared;
    struct slot *slot = own;
    (void)error;
    if (!slot->input)
        decoded_init(&slot->decoded);
    slot->input = &intake->inputs->files.items[item];
    slot->import.group = intake->options->group;
    slot->is_sound = input_decode(slot->input, &slot->contents, &slot->decoded, &slot->error);
    const struct decoded *decoded = &slot->decoded;
    bool may_skip = intake->options->skips_damaged && decoded->profile_count > 0;
    if (decoded->skipped_lines && !(slot->is_sound && may_skip)) {
        slot->is_sound = false;
        slot->error = decoded->first_skipped;
    }
    return true;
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

static void show_losses(struct intake *intake, const struct slot *slot) {
    const struct decoded *decoded = &slot->decoded;
    if (decoded->skipped_lines == 1)
        message_warning("skipped 1 line: %s", decoded->first_skipped.message);
    else if (decoded->skipped_lines)
        message_warning("skipped %zu lines; the first is %s", decoded->skipped_lines,
                        decoded->first_skipped.message);
    if (decoded->non_finite_values && !intake->first_non_finite)
        intake->first_non_finite = slot->input->path;
    intake->non_finite_values += decoded->non_finite_values;
}

static bool hand_over(void *shared, void *own, size_t item, struct error *error) {
    struct intake *intake = shared;
    struct slot *slot = own;
    const struct intake_options *options = intake->options;
    message_progress(item + 1, intake->inputs->files.count, "files");
    if (!slot->is_sound) {
        intake->damaged++;
        if (options->skips_damaged)
            message_warning("skipped %s", slot->error.message);
        else
            message_error("%s", slot->error.message);
    }
    if (!slot->is_sound || (intake->damaged && !options->skips_damaged))
        return true;
    show_losses(intake, slot);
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

static void free_slot(void *own) {
    struct slot *slot = own;
    array_free(&slot->contents);
    decoded_free(&slot->decoded);
    import_free(&slot->import);
}

bool intake_run(const struct inputs *inputs, const struct intake_options *options,
                struct dataset *dataset, profile_visitor *visit, void *argument,
                struct error *error) {
    static const struct ordered_work work = {sizeof(struct slot), decode, hand_over, free_slot};
    struct intake intake = {inputs, options, dataset, visit, .argument = argument};
    bool done = ordered_run_jobs(&work, &intake, inputs->files.count, options->jobs, error);
    string_list_free(&intake.warnings);
    if (intake.non_finite_values == 1)
        message_warning("%s: left out 1 value that is not finite",
                        input_name(intake.first_non_finite));
    else if (intake.non_finite_values)
        message_warning("left out %zu values that are not finite; the first is in %s",
                        intake.non_finite_values, input_name(intake.first_non_finite));
    if (done && intake.damaged && !options->skips_damaged)
        return fail(
            error,
            "%zu of %zu files cannot be read; --skip-damaged goes on without what is damaged",
            intake.damaged, inputs->files.count);
    return done;
}
