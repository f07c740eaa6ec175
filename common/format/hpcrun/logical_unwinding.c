/* The fields that logical unwinding adds to a dense node. */
#include "base/number.h"
#include "format/hpcrun/parts.h"

/* Kinds of association are compatible if their low four bits overlap. That makes 1:1 compatible
 * with both M:1 and 1:M, which are not with each other. Merging must not depend on order, so 1:1
 * joins M:1 alone. */
static const char *association_class(unsigned kind) {
    if (kind & 1)
        return "any:0";
    if (kind & 2)
        return "any:1";
    return kind & 4 ? "1:M" : "none";
}

void hpcrun_make_logical(struct hpcrun_reader *reader, struct hpcrun_node *node,
                         uint32_t association, const uint8_t *logical_ip) {
    /* Some writers stored a stray pointer here, which seldom names a module. */
    uint16_t module = (uint16_t)load_be64(logical_ip);
    bool has_ip = module && module < reader->modules.count;
    if (!has_ip && association == 0)
        return;
    struct buffer *text = &reader->scratch;
    text->count = 0;
    buffer_add_text(text, association_class(association & 0xff));
    buffer_add_text(text, " length ");
    buffer_add_decimal(text, association >> 8);
    if (has_ip) {
        struct bytes path = reader->modules.items[node->module % reader->modules.count].path;
        buffer_add_text(text, " at ");
        buffer_add(text, path.data, node->module < reader->modules.count ? path.size : 0);
        buffer_add_u8(text, '+');
        buffer_add_hex(text, node->address);
        node->module = module;
        node->address = load_be64(logical_ip + 8);
    }
    uint32_t name = names_add_bytes(&reader->decoded->scopes.names, buffer_bytes(text));
    node->unwinding = name & ((1U << UNWINDING_BITS) - 1);
}
