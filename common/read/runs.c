#include "read/runs.h"

#include "read/file_ranks.h"

static bool directories_share_a_thread(const struct inputs *inputs) {
    struct id_map owners = {0}; /* from rank and thread to the position + 1 of an input */
    bool is_shared = false;
    for (size_t i = 0; i < inputs->files.count && !is_shared; i++) {
        const struct input *input = &inputs->files.items[i];
        uint32_t *owner = id_map_place(&owners, input->order.rank << 32 ^ input->order.thread);
        if (!*owner)
            *owner = (uint32_t)i + 1;
        is_shared = inputs->files.items[*owner - 1].run != input->run;
    }
    id_map_free(&owners);
    return is_shared;
}

void inputs_name_runs(struct inputs *inputs, const char *name) {
    inputs_number_files(inputs);
    for (size_t i = 0; name && i < inputs->databases.count; i++) {
        inputs->databases.items[i].run = name;
        inputs->databases.items[i].is_run_named = true;
    }
    if (!name && (inputs->directories.count < 2 || directories_share_a_thread(inputs)))
        return;
    for (size_t i = 0; i < inputs->files.count; i++)
        inputs->files.items[i].run = name ? name : inputs->files.items[0].run;
}
