/* Where the fields of the records in meta.db, profile.db, cct.db and trace.db lie, for the reader
 * and the writer alike. The names follow HPCToolkit's FORMATS.md, version 4.0. Each enumeration
 * gives the offsets in one record, and ends with its size; a later minor version may make the
 * records of a table longer. Numbers are little-endian, and pointers are u64 offsets in the file.
 */
#ifndef FORMAT_METADB_LAYOUT_H
#define FORMAT_METADB_LAYOUT_H

#include "cct/scope.h"

enum {
    DB_WORD = 8
};

/* Every file starts with this, followed by an entry for each section. */
enum {
    DB_MAJOR_VERSION_AT = 0x0e,
    DB_MINOR_VERSION_AT = 0x0f,
    DB_SIGNATURE_SIZE = 0x10,
};

enum {
    SECTION_SIZE_AT = 0x00,
    SECTION_POINTER_AT = 0x08,
    SECTION_ENTRY_SIZE = 0x10,
};

/* Most sections start with this. The size of a record is a u16 for modules, files and functions,
 * and a u8 elsewhere. */
enum {
    TABLE_RECORDS_AT = 0x00,
    TABLE_COUNT_AT = 0x08, /* u32 */
    TABLE_RECORD_SIZE_AT = 0x0c,
    TABLE_HEADER_SIZE = 0x10,
};

/* meta.db */

enum meta_section {
    META_GENERAL,
    META_KINDS,
    META_METRICS,
    META_TREE,
    META_STRINGS,
    META_MODULES,
    META_FILES,
    META_FUNCTIONS,
    META_SECTIONS,
};

enum {
    GENERAL_TITLE_AT = 0x00,
    GENERAL_DESCRIPTION_AT = 0x08,
    GENERAL_SIZE = 0x10,
};

/* The names of the kinds of identifiers. */
enum {
    KINDS_NAMES_AT = 0x00,
    KINDS_COUNT_AT = 0x08, /* u8 */
    KINDS_HEADER_SIZE = 0x10,
};

/* The metrics' section continues its table header. Each size is a u8. */
enum {
    METRICS_INSTANCE_SIZE_AT = 0x0d,
    METRICS_STATISTIC_SIZE_AT = 0x0e,
    METRICS_SCOPES_AT = 0x10,
    METRICS_SCOPE_COUNT_AT = 0x18, /* u16 */
    METRICS_SCOPE_SIZE_AT = 0x1a,
    METRICS_HEADER_SIZE = 0x20,
};

enum {
    METRIC_NAME_AT = 0x00,
    METRIC_INSTANCES_AT = 0x08,
    METRIC_STATISTICS_AT = 0x10,
    METRIC_INSTANCE_COUNT_AT = 0x18,  /* u16 */
    METRIC_STATISTIC_COUNT_AT = 0x1a, /* u16 */
    METRIC_RECORD_SIZE = 0x20,
    METRIC_RECORD_SIZE_IN_DRAFT = 0x18, /* of early 2022, which also calls itself 4.0 */
};

/* A metric in one propagation scope, as a thread has it. */
enum {
    INSTANCE_SCOPE_AT = 0x00,
    INSTANCE_ID_AT = 0x08, /* u16 */
    INSTANCE_SIZE = 0x10,
};

/* The same as the summary has it. */
enum {
    STATISTIC_SCOPE_AT = 0x00,
    STATISTIC_FORMULA_AT = 0x08,
    STATISTIC_COMBINE_AT = 0x10, /* u8 */
    STATISTIC_ID_AT = 0x12,      /* u16 */
    STATISTIC_SIZE = 0x18,
};

enum {
    PROPAGATION_NAME_AT = 0x00,
    PROPAGATION_TYPE_AT = 0x08, /* u8 */
    PROPAGATION_BIT_AT = 0x09,  /* u8 */
    PROPAGATION_SIZE = 0x10,
};

/* A module or a source file. */
enum {
    PATH_FLAGS_AT = 0x00, /* u32 */
    PATH_NAME_AT = 0x08,
    PATH_RECORD_SIZE = 0x10,
};

enum {
    PATH_IS_COPIED = 1
};

enum {
    FUNCTION_NAME_AT = 0x00,
    FUNCTION_MODULE_AT = 0x08,
    FUNCTION_OFFSET_AT = 0x10,
    FUNCTION_FILE_AT = 0x18,
    FUNCTION_LINE_AT = 0x20, /* u32 */
    FUNCTION_RECORD_SIZE = 0x28,
};

enum {
    TREE_ENTRIES_AT = 0x00,
    TREE_ENTRY_COUNT_AT = 0x08, /* u16 */
    TREE_ENTRY_SIZE_AT = 0x0a,  /* u8 */
    TREE_HEADER_SIZE = 0x10,
};

/* Entry points and contexts start alike. A context's words follow its record, in the order of the
 * flags: a function; a file and a u32 line; a module and an offset. */
enum {
    CONTEXT_CHILDREN_SIZE_AT = 0x00,
    CONTEXT_CHILDREN_AT = 0x08,
    CONTEXT_ID_AT = 0x10,  /* u32 */
    ENTRY_POINT_AT = 0x14, /* u16 */
    ENTRY_NAME_AT = 0x18,
    CONTEXT_FLAGS_AT = 0x14, /* u8, as are the next three */
    CONTEXT_RELATION_AT = 0x15,
    CONTEXT_LEXICAL_TYPE_AT = 0x16,
    CONTEXT_WORD_COUNT_AT = 0x17,
    CONTEXT_PROPAGATION_AT = 0x18, /* u16 */
    CONTEXT_RECORD_SIZE = 0x20,
};

enum {
    CONTEXT_HAS_FUNCTION = 1 << 0,
    CONTEXT_HAS_SOURCE_LINE = 1 << 1,
    CONTEXT_HAS_POINT = 1 << 2,
};

static inline size_t context_word_count(unsigned flags) {
    return (flags & CONTEXT_HAS_FUNCTION ? 1U : 0) + (flags & CONTEXT_HAS_SOURCE_LINE ? 2U : 0) +
           (flags & CONTEXT_HAS_POINT ? 2U : 0);
}

/* What the numbers in a context's relation and lexical type stand for. */
static const uint8_t db_relations[] = {RELATION_ENCLOSED, RELATION_CALLED, RELATION_INLINED};
static const uint8_t db_lexical_types[] = {SCOPE_FUNCTION, SCOPE_LOOP, SCOPE_LINE,
                                           SCOPE_INSTRUCTION};

/* profile.db and cct.db */

enum profile_section {
    PROFILES_TABLE,
    PROFILES_TUPLES,
    PROFILES_SECTIONS,
};

/* A block holds values with a key, and then an index that says where each group of them starts. In
 * profile.db the key is a metric id and the group a context; in cct.db the key is a profile and the
 * group a metric id. Each record of these files starts with this header of a block. */
enum {
    SPARSE_VALUE_COUNT_AT = 0x00,
    SPARSE_VALUES_AT = 0x08,
    SPARSE_GROUP_COUNT_AT = 0x10, /* u32; u16 in cct.db */
    SPARSE_INDEX_AT = 0x18,
    SPARSE_HEADER_SIZE = 0x20,
};

enum {
    SPARSE_ALIGNMENT = 4,   /* enough for either kind of pair */
    SPARSE_SHORT_PAIR = 10, /* a 16-bit metric id, and a value or the position of one */
    SPARSE_LONG_PAIR = 12,  /* the same with a 32-bit context or profile */
};

enum {
    PROFILE_TUPLE_AT = 0x20,
    PROFILE_FLAGS_AT = 0x28, /* u32 */
    PROFILE_RECORD_SIZE = 0x30,
};

enum {
    PROFILE_IS_SUMMARY = 1
};

/* The identifiers follow. */
enum {
    TUPLE_COUNT_AT = 0x00, /* u16 */
    TUPLE_HEADER_SIZE = 0x08,
};

enum {
    IDENTIFIER_KIND_AT = 0x00,    /* u8 */
    IDENTIFIER_FLAGS_AT = 0x02,   /* u16 */
    IDENTIFIER_LOGICAL_AT = 0x04, /* u32 */
    IDENTIFIER_PHYSICAL_AT = 0x08,
    IDENTIFIER_SIZE = 0x10,
};

enum {
    IDENTIFIER_IS_PHYSICAL = 1
};

/* trace.db: its only section continues its table header. */

enum {
    TRACES_FIRST_TIME_AT = 0x10,
    TRACES_LAST_TIME_AT = 0x18,
    TRACES_HEADER_SIZE = 0x20,
};

enum {
    TRACE_LINE_PROFILE_AT = 0x00, /* u32 */
    TRACE_LINE_START_AT = 0x08,
    TRACE_LINE_END_AT = 0x10,
    TRACE_LINE_SIZE = 0x18,
};

enum {
    TRACE_SAMPLE_TIME_AT = 0x00,
    TRACE_SAMPLE_CONTEXT_AT = 0x08, /* u32 */
    TRACE_SAMPLE_SIZE = 0x0c,
};

#endif
