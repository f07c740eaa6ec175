#include "structure/hpcstruct/positions.h"

static struct source_position position_of_node(const struct structure_module *structure,
                                               const struct structure_node *node) {
    struct source_position position = {0};
    bool has_line = node->line;
    for (; node->parent; node = &structure->nodes.items[node->parent]) {
        if (node->kind == SCOPE_LOOP && !position.loop_file) {
            position.loop_file = names_get(&structure->names, node->file);
            position.loop_line = node->line;
        } else if (node->kind == SCOPE_LINE && has_line) {
            position.key = source_key(position.key, node->file, node->line);
        }
    }
    return position;
}

static struct source_position find_position(void *self, uint64_t address) {
    struct structure_positions *positions = self;
    struct source_position position = {0};
    struct structure_place place;
    struct error error;
    pthread_mutex_lock(&positions->structure->file->lock);
    if (!hpcstruct_find_place(positions->structure, address, &place, &error)) {
        if (!positions->failure)
            positions->failure = copy_string(error.message);
    } else if (place.statement) {
        position = position_of_node(positions->structure, place.statement);
    }
    pthread_mutex_unlock(&positions->structure->file->lock);
    return position;
}

struct position_finder structure_position_finder(struct structure_positions *positions) {
    return (struct position_finder){find_position, positions};
}
