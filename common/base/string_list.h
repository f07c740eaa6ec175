/* A list of strings that it owns. A zeroed list is empty. */
#ifndef BASE_STRING_LIST_H
#define BASE_STRING_LIST_H

#include "base/memory.h"

struct string_list {
    char **items;
    size_t count, capacity;
};

static inline void string_list_add(struct string_list *list, const char *text) {
    array_push(list, copy_string(text));
}

static inline bool string_list_has(const struct string_list *list, const char *text) {
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i], text) == 0)
            return true;
    }
    return false;
}

static inline void string_list_free(struct string_list *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    array_free(list);
}

#endif
