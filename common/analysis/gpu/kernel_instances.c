#include "analysis/gpu/kernel_instances.h"

#include "base/id_map.h"
#include "base/names.h"
#include "base/text.h"

#include <ctype.h>

struct instances {
    struct names words;
    uint32_t last_filler;  /* the words up to this one say nothing */
    struct id_map kernels; /* by template and word: how many have it. All have the word 0 */
    struct id_map keys;    /* those of the kernel at hand, in its name's order */
};

static const char *skip_parameters(const char *at) {
    size_t depth = 0;
    do {
        depth += *at == '(';
        depth -= *at == ')';
    } while (*++at && depth);
    return at;
}

static uint32_t add_word(struct instances *instances, const char *start, const char *end) {
    return names_add_bytes(&instances->words,
                           (struct bytes){(const uint8_t *)start, (size_t)(end - start)});
}

/* Parameters and namespaces are left out. A name that is no template's has no keys. */
static void list_keys(struct instances *instances, const char *name) {
    id_map_clear(&instances->keys);
    const char *at = strchr(name, '<');
    if (!at || at == name)
        return;
    uint32_t stem = add_word(instances, name, at);
    id_map_place(&instances->keys, id_map_key(stem, 0));
    while (*at) {
        const char *start = at;
        while (is_word_character(*at))
            at++;
        uint32_t word = add_word(instances, start, at);
        if (word > instances->last_filler && !isdigit((unsigned char)*start) && *at != ':')
            id_map_place(&instances->keys, id_map_key(stem, word));
        if (*at == '(' && (is_word_character(at[-1]) || at[-1] == '>'))
            at = skip_parameters(at);
        else if (at == start)
            at++;
    }
}

/* The first of the rarest words, or 0 if every kernel of the template has them all. */
static uint32_t find_rarest(struct instances *instances) {
    uint32_t rarest = 0;
    uint32_t fewest = UINT32_MAX;
    for (size_t i = 0; i < instances->keys.entries.count; i++) {
        uint64_t key = instances->keys.entries.items[i].key;
        uint32_t kernels = id_map_get(&instances->kernels, key);
        rarest = kernels < fewest ? (uint32_t)key : rarest;
        fewest = MIN(fewest, kernels);
    }
    return rarest;
}

void gpu_name_instances(struct gpu_rows *rows) {
    static const char *const fillers[] = {
        "anonymous", "bool",      "char",     "const", "double", "false",    "float", "instance",
        "int",       "lambda",    "long",     "short", "signed", "unsigned", "true",  "void",
        "array",     "namespace", "operator", "Array", "float2", "float4"};
    struct instances instances = {0};
    for (size_t i = 0; i < LENGTH(fillers); i++)
        instances.last_filler = names_add(&instances.words, fillers[i]);
    for (size_t row = 0; row < rows->count; row++) {
        list_keys(&instances, rows->items[row].place.name);
        for (size_t i = 0; i < instances.keys.entries.count; i++)
            ++*id_map_place(&instances.kernels, instances.keys.entries.items[i].key);
    }
    for (size_t row = 0; row < rows->count; row++) {
        list_keys(&instances, rows->items[row].place.name);
        uint32_t word = find_rarest(&instances);
        if (word)
            rows->items[row].place.instance =
                view_keep(&rows->view, copy_string(names_get(&instances.words, word)));
    }
    names_free(&instances.words);
    id_map_free(&instances.kernels);
    id_map_free(&instances.keys);
}
