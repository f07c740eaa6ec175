#include "base/names.h"

#include "base/text.h"

enum {
    PAGE_SIZE = 32 * 1024
};

static struct bytes keep(struct names *names, struct bytes text) {
    if (text.size >= names->free_size) {
        names->free_size = MAX(text.size + 1, PAGE_SIZE);
        names->free_space = reallocate(NULL, names->free_size, 1);
        array_push(&names->pages, names->free_space);
    }
    uint8_t *copy = names->free_space;
    memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    names->free_space += text.size + 1;
    names->free_size -= text.size + 1;
    return (struct bytes){copy, text.size};
}

static struct hash_slot *find(const struct names *names, struct bytes text, uint32_t hash) {
    struct hash_slot *slot = hash_index_home(&names->index, hash);
    for (; slot->id; slot = hash_index_next(&names->index, slot)) {
        const struct bytes *known = &names->texts.items[slot->id - 1];
        if (slot->hash == hash && known->size == text.size &&
            memcmp(known->data, text.data, text.size) == 0)
            break;
    }
    return slot;
}

uint32_t names_add_bytes(struct names *names, struct bytes bytes) {
    if (bytes.size == 0)
        return 0;
    uint32_t hash = (uint32_t)hash_bytes(bytes, 0);
    hash_index_make_room(&names->index);
    struct hash_slot *slot = find(names, bytes, hash);
    if (slot->id)
        return slot->id;
    struct bytes text = text_repair(bytes, &names->scratch);
    if (text.data != bytes.data) {
        hash = (uint32_t)hash_bytes(text, 0);
        slot = find(names, text, hash);
    }
    if (!slot->id) {
        array_push(&names->texts, keep(names, text));
        hash_index_fill(&names->index, slot, hash, (uint32_t)names->texts.count);
    }
    return slot->id;
}

uint32_t names_add_unique(struct names *names, struct bytes bytes) {
    size_t first_new = names_count(names);
    uint32_t base = names_add_bytes(names, bytes);
    uint32_t id = base;
    while (base && id < first_new) {
        array_extend(&names->suffixes, (size_t)base + 1);
        char *text = format_string("%s.%u", names_get(names, base), ++names->suffixes.items[base]);
        id = names_add(names, text);
        free(text);
    }
    return id;
}

uint32_t names_find(const struct names *names, const char *text) {
    struct bytes bytes = bytes_of_string(text);
    return names->index.size ? find(names, bytes, (uint32_t)hash_bytes(bytes, 0))->id : 0;
}

void names_forget(struct names *names) {
    array_free(&names->texts);
    array_free(&names->suffixes);
    hash_index_free(&names->index);
}

void names_free(struct names *names) {
    names_forget(names);
    for (size_t i = 0; i < names->pages.count; i++)
        free(names->pages.items[i]);
    array_free(&names->pages);
    array_free(&names->scratch);
    *names = (struct names){0};
}
