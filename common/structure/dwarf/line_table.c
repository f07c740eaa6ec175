#include "structure/dwarf/line_table.h"

#include "base/leb128.h"
#include "structure/dwarf/fields.h"

#include <dwarf.h>

/* The header */

static uint64_t take_number(const struct line_table *table, struct cursor *cursor, size_t size) {
    return cursor_integer(cursor, size, table->sections->is_big_endian);
}

static const char *take_string(struct cursor *cursor) {
    size_t length =
        cursor_left(cursor) ? strnlen((const char *)cursor->at, cursor_left(cursor)) : 0;
    struct bytes text = cursor_take(cursor, length + 1, 1);
    return text.size ? (const char *)text.data : "";
}

static const char *string_at(struct bytes section, uint64_t offset) {
    struct cursor cursor = cursor_over(section);
    cursor_take(&cursor, offset, 1);
    return take_string(&cursor);
}

/* Gives a text or a number, by the form. An unknown form overruns the cursor. */
static uint64_t take_form(const struct line_table *table, struct cursor *cursor, uint64_t form,
                          const char **text) {
    const struct line_sections *sections = table->sections;
    switch (form) {
    case DW_FORM_string:
        *text = take_string(cursor);
        return 0;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
        *text = string_at(form == DW_FORM_strp ? sections->strings : sections->line_strings,
                          take_number(table, cursor, table->offset_size));
        return 0;
    case DW_FORM_udata:
        return cursor_uleb128(cursor);
    case DW_FORM_data1:
        return cursor_u8(cursor);
    case DW_FORM_data2:
        return take_number(table, cursor, 2);
    case DW_FORM_data4:
        return take_number(table, cursor, 4);
    case DW_FORM_data8:
        return take_number(table, cursor, 8);
    case DW_FORM_data16:
        return take_number(table, cursor, 16);
    case DW_FORM_block:
        cursor_take(cursor, cursor_uleb128(cursor), 1);
        return 0;
    default:
        cursor->overrun = true;
        return 0;
    }
}

/* From version 5 on, a list starts with the kind and the form of each field of its entries. */
static void read_described_list(const struct line_table *table, struct cursor *cursor,
                                struct line_table_files *list) {
    uint8_t fields = cursor_u8(cursor);
    struct cursor first_description = *cursor;
    for (unsigned i = 0; i < 2U * fields; i++)
        cursor_uleb128(cursor);
    for (uint64_t left = cursor_uleb128(cursor); fields && left && !cursor->overrun; left--) {
        struct cursor description = first_description;
        struct line_table_file entry = {.name = ""};
        for (unsigned i = 0; i < fields; i++) {
            uint64_t kind = cursor_uleb128(&description);
            const char *text = "";
            uint64_t number = take_form(table, cursor, cursor_uleb128(&description), &text);
            if (kind == DW_LNCT_path)
                entry.name = text;
            else if (kind == DW_LNCT_directory_index)
                entry.directory = number;
        }
        array_push(list, entry);
    }
}

/* Before version 5, directory 0 is that of the unit and there is no file 0. */
static void read_plain_lists(struct line_table *table, struct cursor *cursor,
                             const char *unit_directory) {
    array_push(&table->directories, (struct line_table_file){.name = unit_directory});
    for (const char *name; *(name = take_string(cursor));)
        array_push(&table->directories, (struct line_table_file){.name = name});
    array_push(&table->files, (struct line_table_file){.name = ""});
    for (const char *name; *(name = take_string(cursor));) {
        array_push(&table->files,
                   (struct line_table_file){.name = name, .directory = cursor_uleb128(cursor)});
        cursor_uleb128(cursor); /* its time */
        cursor_uleb128(cursor); /* and size */
    }
}

bool line_table_open(struct line_table *table, const struct line_sections *sections,
                     uint64_t offset, const char *unit_directory, struct source_files *files) {
    *table = (struct line_table){.sections = sections, .source_files = files};
    struct cursor section = cursor_over(sections->lines);
    cursor_take(&section, offset, 1);
    struct cursor unit = take_contribution(&section, sections->is_big_endian, &table->offset_size);
    table->version = (uint16_t)take_number(table, &unit, 2);
    if (table->version >= 5)
        cursor_take(&unit, 2, 1); /* the sizes of an address and of a segment */
    struct cursor header =
        cursor_over(cursor_take(&unit, take_number(table, &unit, table->offset_size), 1));
    table->program = cursor_take(&unit, cursor_left(&unit), 1);
    table->instruction_size = cursor_u8(&header);
    if (table->version >= 4)
        cursor_u8(&header); /* operations in an instruction */
    cursor_u8(&header);     /* whether rows start as statements */
    table->line_base = (int8_t)cursor_u8(&header);
    table->line_range = cursor_u8(&header);
    table->opcode_base = cursor_u8(&header);
    table->operand_counts = cursor_take(&header, table->opcode_base - 1U, 1);
    if (table->version >= 5) {
        read_described_list(table, &header, &table->directories);
        read_described_list(table, &header, &table->files);
    } else {
        read_plain_lists(table, &header, unit_directory);
    }
    if (sections->has_inlined_calls && cursor_left(&header) == 4)
        table->names_base = take_number(table, &header, 4);
    return !header.overrun && table->version >= 2 && table->version <= 5 && table->line_range;
}

const char *line_table_path(struct line_table *table, uint64_t number) {
    if (number >= table->files.count)
        return NULL;
    struct line_table_file *file = &table->files.items[number];
    const struct line_table_file *directories = table->directories.items;
    if (!file->path && *file->name && file->directory < table->directories.count)
        file->path = source_files_add(table->source_files, directories[0].name,
                                      directories[file->directory].name, file->name);
    return file->path;
}

/* The program */

enum {
    NVIDIA_INLINED_CALL = 0x90, /* extended opcodes */
    NVIDIA_FUNCTION_NAME = 0x91,
    MOST_INLINED_DEPTH = 1000,
};

struct line_row {
    uint64_t address, file;
    uint32_t line;
    uint32_t call;    /* if it is inlined: the number of the call's row in the sequence, from 1 */
    const char *name; /* of the function that is inlined there */
};

/* A row that later ones may name as their call. */
struct call_row {
    struct line_row row;
    uint32_t depth;
    const struct source_map *map; /* that the call was last added to, */
    const char *name;             /* with this callee */
    uint32_t number;              /* and this number */
};

struct line_machine {
    struct line_table *table;
    const struct ranges *code;
    const struct wanted_functions *wanted;
    struct line_row row, previous;
    bool is_in_sequence;
    bool is_dropped;              /* the sequence is of a function that the linker dropped */
    size_t next_function;         /* the first wanted one that ends after the previous row */
    ARRAY(struct call_row) calls; /* the rows of the sequence, if the table has inlined calls */
};

static struct file_line place_of(struct line_machine *machine, const struct line_row *row) {
    return (struct file_line){line_table_path(machine->table, row->file), row->line};
}

/* The number in the map of the inlined call that the row lies in, or 0. */
static uint32_t call_around(struct line_machine *machine, struct source_map *map,
                            const struct line_row *row) {
    if (!row->call)
        return 0;
    struct call_row *call = &machine->calls.items[row->call - 1];
    if (call->map != map || call->name != row->name) {
        struct inlined_call inlined = {call_around(machine, map, &call->row),
                                       *row->name ? row->name : NULL,
                                       place_of(machine, &call->row)};
        array_push(&map->calls, inlined);
        *call =
            (struct call_row){call->row, call->depth, map, row->name, (uint32_t)map->calls.count};
    }
    return call->number;
}

static void keep_as_call(struct line_machine *machine) {
    struct line_row *row = &machine->row;
    if (row->call > machine->calls.count ||
        (row->call && machine->calls.items[row->call - 1].depth == MOST_INLINED_DEPTH))
        row->call = 0;
    uint32_t depth = row->call ? machine->calls.items[row->call - 1].depth + 1 : 0;
    array_push(&machine->calls, (struct call_row){*row, .depth = depth});
}

static void take_inlined_name(struct line_machine *machine, struct cursor *operands) {
    struct line_table *table = machine->table;
    uint64_t offset = table->names_base + cursor_uleb128(operands);
    machine->row.name = string_at(table->sections->strings, offset);
    if (machine->row.call && offset >= table->names_end)
        table->names_end = offset + strlen(machine->row.name) + 1;
}

/* The previous row reaches up to the current one. */
static void add_previous_row(struct line_machine *machine, const struct range *extent) {
    struct source_map *map = &machine->wanted->maps[extent->id];
    struct file_line place = place_of(machine, &machine->previous);
    if (machine->previous.address == extent->start && !map->first_row.file)
        map->first_row = place;
    uint32_t id = (uint32_t)map->rows.count;
    struct range range = {MAX(machine->previous.address, extent->start),
                          MIN(machine->row.address, extent->end), id, id};
    if (range.start >= range.end || !place.file)
        return;
    uint32_t call = call_around(machine, map, &machine->previous);
    if (call)
        array_push(&map->inlined, (struct range){range.start, range.end, call, 0});
    if (id && array_last(&map->lines).end == range.start &&
        array_last(&map->rows).file == place.file && array_last(&map->rows).line == place.line) {
        array_last(&map->lines).end = range.end;
        return;
    }
    array_push(&map->lines, range);
    array_push(&map->rows, place);
}

static inline void emit_row(struct line_machine *machine) {
    const struct ranges *extents = &machine->wanted->extents;
    uint64_t address = machine->row.address;
    if (machine->table->sections->has_inlined_calls)
        keep_as_call(machine);
    if (!machine->is_in_sequence || address < machine->previous.address) {
        if (!machine->is_in_sequence)
            machine->is_dropped = !ranges_find(machine->code, address);
        machine->is_in_sequence = true;
        machine->next_function =
            machine->is_dropped ? extents->count : wanted_functions_from(machine->wanted, address);
    } else {
        for (; machine->next_function < extents->count; machine->next_function++) {
            const struct range *extent = &extents->items[machine->next_function];
            if (extent->start <= address)
                add_previous_row(machine, extent);
            if (extent->end > address)
                break;
        }
    }
    machine->previous = machine->row;
}

static void start_sequence(struct line_machine *machine) {
    machine->row = (struct line_row){.file = 1, .line = 1};
    machine->is_in_sequence = false;
    machine->calls.count = 0;
}

static void run_extended(struct line_machine *machine, struct cursor *program) {
    struct cursor operands = cursor_over(cursor_take(program, cursor_uleb128(program), 1));
    uint8_t opcode = cursor_u8(&operands);
    if (opcode == DW_LNE_set_address) {
        machine->row.address = take_number(machine->table, &operands, cursor_left(&operands));
    } else if (opcode == DW_LNE_end_sequence) {
        emit_row(machine);
        start_sequence(machine);
    } else if ((opcode == NVIDIA_INLINED_CALL || opcode == NVIDIA_FUNCTION_NAME) &&
               machine->table->sections->has_inlined_calls) {
        if (opcode == NVIDIA_INLINED_CALL)
            machine->row.call = (uint32_t)cursor_uleb128(&operands);
        take_inlined_name(machine, &operands);
    }
}

static void run_standard(struct line_machine *machine, uint8_t opcode, struct cursor *program) {
    const struct line_table *table = machine->table;
    struct line_row *row = &machine->row;
    switch (opcode) {
    case DW_LNS_copy:
        emit_row(machine);
        break;
    case DW_LNS_advance_pc:
        row->address += cursor_uleb128(program) * table->instruction_size;
        break;
    case DW_LNS_advance_line:
        row->line += (uint32_t)cursor_sleb128(program);
        break;
    case DW_LNS_set_file:
        row->file = cursor_uleb128(program);
        break;
    case DW_LNS_const_add_pc:
        row->address += (255U - table->opcode_base) / table->line_range * table->instruction_size;
        break;
    case DW_LNS_fixed_advance_pc:
        row->address += take_number(table, program, 2);
        break;
    default:
        for (unsigned i = 0; i < table->operand_counts.data[opcode - 1]; i++)
            cursor_uleb128(program);
    }
}

bool line_table_read(struct line_table *table, const struct ranges *code,
                     const struct wanted_functions *wanted) {
    struct line_machine machine = {.table = table, .code = code, .wanted = wanted};
    start_sequence(&machine);
    struct cursor program = cursor_over(table->program);
    while (cursor_left(&program)) {
        uint8_t opcode = *program.at++;
        if (opcode >= table->opcode_base) {
            unsigned special = (unsigned)opcode - table->opcode_base;
            machine.row.address += special / table->line_range * table->instruction_size;
            machine.row.line += (uint32_t)table->line_base + special % table->line_range;
            emit_row(&machine);
        } else if (opcode == 0) {
            run_extended(&machine, &program);
        } else {
            run_standard(&machine, opcode, &program);
        }
    }
    array_free(&machine.calls);
    return !program.overrun;
}

void line_table_free(struct line_table *table) {
    array_free(&table->directories);
    array_free(&table->files);
}
