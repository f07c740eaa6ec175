#include "structure/code/landing_pads.h"

#include "base/leb128.h"

/* DWARF's DW_EH_PE_ encodings. */
enum {
    ENCODING_ULEB128 = 0x01,
    ENCODING_UDATA4 = 0x03,
    ENCODING_OMIT = 0xff
};

static uint64_t take_number(struct cursor *cursor, uint8_t encoding) {
    return encoding == ENCODING_UDATA4 ? cursor_le32(cursor) : cursor_uleb128(cursor);
}

void landing_pads_mark(struct flow *flow) {
    const struct code_module *module = &flow->outside.module;
    const struct code_function *function = &flow->code->function;
    if (!function->lsda)
        return;
    struct cursor header = cursor_over(module->bytes_at(module->self, function->lsda));
    if (cursor_u8(&header) != ENCODING_OMIT) /* the pads are relative to another address */
        return;
    if (cursor_u8(&header) != ENCODING_OMIT) /* there is a table of types */
        cursor_uleb128(&header);
    uint8_t encoding = cursor_u8(&header);
    if (encoding != ENCODING_ULEB128 && encoding != ENCODING_UDATA4)
        return;
    uint64_t size = cursor_uleb128(&header);
    struct cursor call_sites = cursor_over(cursor_take(&header, size, 1));
    while (cursor_left(&call_sites) && flow_spend(flow, 1)) {
        take_number(&call_sites, encoding); /* start */
        take_number(&call_sites, encoding); /* length */
        uint64_t pad = take_number(&call_sites, encoding);
        cursor_uleb128(&call_sites); /* action */
        uint32_t node = flow_node_at(flow, function->address + pad);
        if (pad && node != NO_NODE)
            flow->nodes.items[node].is_landing_pad = true;
    }
}
