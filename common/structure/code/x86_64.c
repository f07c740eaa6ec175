/* Lengths and branches of x86-64: legacy, REX2, VEX, EVEX and XOP encodings. In the maps that are
 * regular, the map alone gives the length, so new vector instructions need no change here. */
#include "structure/code/x86_64.h"

#include "base/memory.h"

enum {
    LONGEST = 15,
    MOST_READ = 32
};

/* What follows each opcode, 16 opcodes to a row. Capitals and m have a ModRM byte first.
 *   .  nothing          m  only ModRM          r  ModRM that names two registers
 *   b B  8 bits         w W  16 bits           d D  32 bits          e  24 bits
 *   z Z  16 or 32 bits, by operand size        q  16, 32 or 64 bits  a  an address
 *   F G  as B and Z for `test`, else as m      S  as W after a prefix (SSE4a), else as m
 *   p  this is a prefix    x  this escapes to another map            ?  invalid */
static const uint8_t one_byte_map[] = "mmmmbz??mmmmbz?x"
                                      "mmmmbz??mmmmbz??"
                                      "mmmmbzp?mmmmbzp?"
                                      "mmmmbzp?mmmmbzp?"
                                      "pppppppppppppppp"
                                      "................"
                                      "??xmppppzZbB...."
                                      "bbbbbbbbbbbbbbbb"
                                      "BZ?Bmmmmmmmmmmmx"
                                      "..........?....."
                                      "aaaa....bz......"
                                      "bbbbbbbbqqqqqqqq"
                                      "BBw.xxBZe.w..b?."
                                      "mmmm?x?.mmmmmmmm"
                                      "bbbbbbbbdd?b...."
                                      "p.pp..FG......mm";

static const uint8_t map_0f[] = "mmmm?.....?.?m.B"
                                "mmmmmmmmmmmmmmmm"
                                "rrrr????mmmmmmmm"
                                "......?.x?x?????"
                                "mmmmmmmmmmmmmmmm"
                                "mmmmmmmmmmmmmmmm"
                                "mmmmmmmmmmmmmmmm"
                                "BBBBmmm.Sm??mmmm"
                                "dddddddddddddddd"
                                "mmmmmmmmmmmmmmmm"
                                "...mBmmm...mBmmm"
                                "mmmmmmmmmmBmmmmm"
                                "mmBmBBBm........"
                                "mmmmmmmmmmmmmmmm"
                                "mmmmmmmmmmmmmmmm"
                                "mmmmmmmmmmmmmmmm";

/* For the map of a VEX, EVEX or XOP prefix. */
static int form_in_vector_map(unsigned map, unsigned opcode) {
    static const uint8_t regular[] = "??mB?mmDBmD";
    if (map == 1 && opcode == 0x77) /* vzeroupper */
        return '.';
    if (map == 1)
        return map_0f[opcode] == 'B' ? 'B' : 'm';
    if (map == 4 && (opcode == 0x24 || opcode == 0x2c)) /* APX moved shld and shrd here */
        return 'B';
    if (map == 4) /* APX's forms of the integer instructions */
        return strchr("BZFG", one_byte_map[opcode]) ? one_byte_map[opcode] : 'm';
    return map < sizeof regular - 1 ? regular[map] : '?';
}

/* The read_ functions move *at past what they read. Those for opcodes give a letter of the maps. */
static int read_vector_opcode(const uint8_t **at, unsigned prefix, struct x86_parts *parts) {
    const uint8_t *payload = *at;
    unsigned map = payload[0] & 0x1f;
    unsigned size = 2;
    if (prefix == 0xc5) {
        map = 1;
        size = 1;
    } else if (prefix == 0x62) {
        map &= 7;
        size = 3;
        parts->has_evex_b = payload[2] & 0x10;
        parts->rex = payload[1] & 0x80 ? X86_REX_W : 0;
    }
    unsigned selector = payload[size > 1];
    parts->has_operand_prefix = (selector & 3) == 1;
    parts->has_repeat_prefix = selector & 2;
    unsigned length = size == 3 ? bit_field(payload[2], 5, 2) : bit_field(selector, 2, 1);
    parts->vector_bits = (uint16_t)(128 << length);
    *at += size + 1;
    parts->opcode = X86_MAP_OTHER;
    parts->map = (uint8_t)map;
    parts->map_opcode = payload[size];
    bool is_xop = prefix == 0x8f;
    if (is_xop != (map >= 8) || (prefix == 0xc4 && map == 4))
        return '?';
    return form_in_vector_map(map, payload[size]);
}

static int read_rex2_opcode(const uint8_t **at, struct x86_parts *parts) {
    unsigned payload = *(*at)++;
    unsigned opcode = *(*at)++;
    parts->rex = payload & 0x7f;
    parts->opcode = payload & 0x80 ? X86_MAP_0F + opcode : opcode;
    if (parts->opcode == 0x8f)
        return 'm';
    /* jmpabs, which only linkers write, has the opcode of a move. */
    if (parts->opcode == 0xa1)
        return '?';
    return (payload & 0x80 ? map_0f : one_byte_map)[opcode];
}

static int read_escaped_opcode(const uint8_t **at, struct x86_parts *parts) {
    unsigned escape = parts->opcode;
    if (escape == 0xd5)
        return read_rex2_opcode(at, parts);
    if (escape == 0x8f && (**at & 0x38) == 0) /* pop, not XOP */
        return 'm';
    if (escape != 0x0f)
        return read_vector_opcode(at, escape, parts);
    unsigned opcode = *(*at)++;
    parts->opcode = X86_MAP_0F + opcode;
    if (map_0f[opcode] != 'x')
        return map_0f[opcode];
    parts->map = opcode == 0x3a ? 3 : 2;
    parts->map_opcode = *(*at)++;
    parts->opcode = X86_MAP_OTHER;
    return opcode == 0x3a ? 'B' : 'm';
}

static inline int read_opcode(const uint8_t **at, struct x86_parts *parts) {
    for (unsigned count = 0; count < LONGEST; count++) {
        unsigned byte = *(*at)++;
        int form = one_byte_map[byte];
        if (form != 'p') {
            parts->opcode = byte;
            return form == 'x' ? read_escaped_opcode(at, parts) : form;
        }
        parts->rex = (byte & 0xf0) == 0x40 ? byte & 0x0f : 0; /* it counts only as the last */
        parts->has_operand_prefix |= byte == 0x66;
        parts->has_address_prefix |= byte == 0x67;
        parts->has_repeat_prefix |= (byte | 1) == 0xf3;
    }
    return '?';
}

static inline bool has_modrm(int form) {
    return form == 'm' || (form >= 'A' && form <= 'Z');
}

static inline void read_modrm(const uint8_t **at, struct x86_parts *parts) {
    static const uint8_t displacement_sizes[] = {0, 1, 4, 0};
    parts->modrm = *(*at)++;
    unsigned mode = parts->modrm >> 6;
    unsigned base = parts->modrm & 7;
    if (mode != 3 && base == 4) {
        parts->sib = *(*at)++;
        base = parts->sib & 7;
    }
    parts->displacement_size = mode == 0 && base == 5 ? 4 : displacement_sizes[mode];
}

static inline unsigned immediate_size(int form, const struct x86_parts *parts) {
    bool is_wide = parts->rex & X86_REX_W;
    unsigned by_operand = parts->has_operand_prefix && !is_wide ? 2 : 4;
    switch (form) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'd':
    case 'D':
        return 4;
    case 'z':
    case 'Z':
        return by_operand;
    case 'q':
        return is_wide ? 8 : by_operand;
    case 'a':
        return parts->has_address_prefix ? 4 : 8;
    case 'F':
        return x86_reg_field(parts) < 2 ? 1 : 0;
    case 'G':
        return x86_reg_field(parts) < 2 ? by_operand : 0;
    case 'S':
        return parts->has_operand_prefix || parts->has_repeat_prefix ? 2 : 0;
    default:
        return 0;
    }
}

static ALWAYS_INLINE bool split(struct bytes bytes, struct x86_parts *parts) {
    uint8_t padded[MOST_READ];
    const uint8_t *start = bytes.data;
    if (bytes.size == 0)
        return false;
    if (bytes.size < sizeof padded) { /* so that nothing below has to check for the end */
        memset(padded, 0, sizeof padded);
        start = memcpy(padded, bytes.data, bytes.size);
    }
    *parts = (struct x86_parts){0};
    const uint8_t *at = start;
    int form = read_opcode(&at, parts);
    if (form == '?' || form == 'p' || form == 'x')
        return false;
    /* Intel and AMD disagree on the length of a branch with a 16-bit operand. */
    if (form == 'd' && parts->has_operand_prefix && !(parts->rex & X86_REX_W))
        return false;
    if (has_modrm(form))
        read_modrm(&at, parts);
    else if (form == 'r')
        at++;
    parts->immediate_size = immediate_size(form, parts);
    parts->length = (unsigned)(at - start) + parts->displacement_size + parts->immediate_size;
    return parts->length <= LONGEST && parts->length <= bytes.size;
}

bool x86_split(struct bytes bytes, struct x86_parts *parts) {
    return split(bytes, parts);
}

static uint64_t signed_number(const uint8_t *end, unsigned size) {
    switch (size) {
    case 1:
        return sign_extend(end[-1], 8);
    case 2:
        return sign_extend(load_le16(end - 2), 16);
    case 4:
        return sign_extend(load_le32(end - 4), 32);
    case 8:
        return load_le64(end - 8);
    default:
        return 0;
    }
}

uint64_t x86_displacement(const uint8_t *bytes, const struct x86_parts *parts) {
    return signed_number(bytes + parts->length - parts->immediate_size, parts->displacement_size);
}

uint64_t x86_immediate(const uint8_t *bytes, const struct x86_parts *parts) {
    return signed_number(bytes + parts->length, parts->immediate_size);
}

static enum instruction_kind kind_of(const struct x86_parts *parts) {
    static const uint8_t group_ff[8] = {
        [2] = INSTRUCTION_INDIRECT_CALL,
        [3] = INSTRUCTION_INDIRECT_CALL,
        [4] = INSTRUCTION_INDIRECT_JUMP,
        [5] = INSTRUCTION_INDIRECT_JUMP,
    };
    static const uint8_t kinds[X86_MAP_OTHER + 1] = {
        [0xc2] = INSTRUCTION_RETURN,
        [0xc3] = INSTRUCTION_RETURN,
        [0xca] = INSTRUCTION_RETURN,
        [0xcb] = INSTRUCTION_RETURN,
        [0xcc] = INSTRUCTION_TRAP,
        [0xcf] = INSTRUCTION_RETURN,
        [0xe0] = INSTRUCTION_BRANCH,
        [0xe1] = INSTRUCTION_BRANCH,
        [0xe2] = INSTRUCTION_BRANCH,
        [0xe3] = INSTRUCTION_BRANCH,
        [0xe8] = INSTRUCTION_CALL,
        [0xe9] = INSTRUCTION_JUMP,
        [0xeb] = INSTRUCTION_JUMP,
        [0xf4] = INSTRUCTION_TRAP,
        [X86_MAP_0F + 0x0b] = INSTRUCTION_TRAP,
        [X86_MAP_0F + 0x1f] = INSTRUCTION_NOP,
        [X86_MAP_0F + 0xb9] = INSTRUCTION_TRAP,
        [X86_MAP_0F + 0xff] = INSTRUCTION_TRAP,
    };
    unsigned opcode = parts->opcode;
    if (opcode >> 4 == 0x7 || opcode >> 4 == (X86_MAP_0F + 0x80) >> 4)
        return INSTRUCTION_BRANCH;
    if (opcode == 0xff)
        return group_ff[x86_reg_field(parts)];
    if (opcode == 0xc7 && parts->modrm == 0xf8) /* xbegin */
        return INSTRUCTION_BRANCH;
    if (opcode == 0x90 && !parts->rex && !parts->has_repeat_prefix) /* neither xchg nor pause */
        return INSTRUCTION_NOP;
    return kinds[opcode];
}

static bool decode_any(struct bytes bytes, struct instruction *instruction) {
    struct x86_parts parts;
    if (!split(bytes, &parts))
        return false;
    instruction->length = (uint8_t)parts.length;
    instruction->kind = (uint8_t)kind_of(&parts);
    uint64_t next = instruction->address + parts.length;
    if (instruction_is_direct(instruction))
        instruction->target = next + x86_immediate(bytes.data, &parts);
    else if (parts.opcode == 0xff && instruction->kind != INSTRUCTION_PLAIN &&
             x86_is_rip_relative(&parts))
        instruction->target = next + x86_displacement(bytes.data, &parts);
    return true;
}

/* What follows from an opcode alone, of the first two maps. */
struct shape {
    uint8_t immediate_sizes[2][2]; /* by REX.W, and by whether it has the operand prefix */
    uint8_t modrm_mask;            /* all ones if it has that byte */
    uint8_t kind;
    bool is_direct;
    bool is_test_group; /* only its first two members have the immediate */
};

enum {
    UNUSUAL = 0xff /* in place of an immediate's size: only decode_any() can tell */
};

static struct shape shapes[X86_MAP_OTHER];
static uint8_t
    modrm_sizes[256]; /* with the SIB and the displacement, but for that of a SIB's base */

__attribute__((constructor)) static void list_shapes(void) {
    for (unsigned opcode = 0; opcode < LENGTH(shapes); opcode++) {
        int form = opcode < X86_MAP_0F ? one_byte_map[opcode] : map_0f[opcode - X86_MAP_0F];
        bool is_usual = !strchr("?pxraS", form) && opcode != 0xff && opcode != 0x90;
        struct shape *shape = &shapes[opcode];
        shape->kind = (uint8_t)kind_of(&(struct x86_parts){.opcode = opcode});
        shape->is_direct = instruction_is_direct(&(struct instruction){.kind = shape->kind});
        shape->modrm_mask = has_modrm(form) ? 0xff : 0;
        shape->is_test_group = form == 'F' || form == 'G';
        for (unsigned i = 0; i < 4; i++) {
            struct x86_parts parts = {.rex = i / 2 * X86_REX_W, .has_operand_prefix = i % 2};
            bool is_known = is_usual && !(form == 'd' && parts.has_operand_prefix);
            shape->immediate_sizes[i / 2][i % 2] =
                is_known ? (uint8_t)immediate_size(form, &parts) : UNUSUAL;
        }
    }
    for (unsigned modrm = 0; modrm < LENGTH(modrm_sizes); modrm++) {
        const uint8_t bytes[] = {(uint8_t)modrm, 0};
        const uint8_t *at = bytes;
        struct x86_parts parts = {0};
        read_modrm(&at, &parts);
        modrm_sizes[modrm] = (uint8_t)((unsigned)(at - bytes) + parts.displacement_size);
    }
}

/* The inner loop of finding loops. Nearly all instructions outside VEX and EVEX have at most one
 * prefix and a REX. Those are decoded without branches, which could not be predicted. */
bool x86_64_decode(struct bytes bytes, struct instruction *instruction) {
    const unsigned xbegin = 0xf8c7;
    if (bytes.size < LONGEST)
        return decode_any(bytes, instruction);
    uint64_t word = load_le64(bytes.data);
    unsigned has_operand_prefix = (word & 0xff) == 0x66;
    unsigned has_prefix = has_operand_prefix | ((word & 0xfe) == 0xf2);
    word >>= 8 * has_prefix;
    unsigned has_rex = (word & 0xf0) == 0x40;
    unsigned is_wide = has_rex & (unsigned)word / X86_REX_W;
    word >>= 8 * has_rex;
    unsigned is_escaped = (word & 0xff) == 0x0f;
    word >>= 8 * is_escaped;
    const struct shape *shape = &shapes[is_escaped * X86_MAP_0F + (word & 0xff)];
    unsigned immediate = shape->immediate_sizes[is_wide][has_operand_prefix];
    if (immediate == UNUSUAL || (word & 0xffff) == xbegin)
        return decode_any(bytes, instruction);
    unsigned modrm = word >> 8 & 0xff;
    unsigned lacks_base = (word & 0x07c700) == 0x050400; /* a SIB with 32 bits in its place */
    immediate *= !(shape->is_test_group & ((modrm & 0x30) != 0));
    unsigned length = has_prefix + has_rex + is_escaped + 1 + immediate +
                      ((modrm_sizes[modrm] + 4 * lacks_base) & shape->modrm_mask);
    unsigned unused_bits = immediate == 1 ? 56 : 32;
    uint64_t distance = (uint64_t)((int64_t)(word >> 8 << unused_bits) >> unused_bits);
    instruction->length = (uint8_t)length;
    instruction->kind = shape->kind;
    instruction->target = (instruction->address + length + distance) * shape->is_direct;
    return true;
}
