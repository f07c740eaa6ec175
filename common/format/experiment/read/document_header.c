/* The part of experiment.xml before the tree, which holds all of its free text. */
#include "format/experiment/read/document.h"

#include "base/text.h"
#include "structure/hpcstruct/xml_input.h"

static const char *keep_attribute(struct xml_document *document, const char **attributes,
                                  const char *name) {
    return names_get(&document->texts,
                     names_add(&document->texts, xml_attribute(attributes, name)));
}

/* For figures that only inform, of which hpcprof writes some as "-nan". */
static uint64_t number_or(const char **attributes, const char *name, uint64_t otherwise) {
    uint64_t number;
    return parse_unsigned(bytes_of_string(xml_attribute(attributes, name)), 10, &number)
               ? number
               : otherwise;
}

static bool get_id(const char **attributes, const char *name, uint32_t *id, struct error *error) {
    uint64_t number = number_or(attributes, name, UINT64_MAX);
    *id = (uint32_t)number;
    return number < UINT32_MAX ||
           fail(error, "%s=\"%.40s\" is no valid number", name, xml_attribute(attributes, name));
}

static bool check_version(struct xml_document *document, const char *tag, const char **attributes,
                          struct error *error) {
    if (strcmp(tag, "HPCToolkitExperiment") != 0)
        return fail(error, "not an experiment.xml database: it starts with <%.40s>", tag);
    document->version = keep_attribute(document, attributes, "version");
    if (text_starts_with(document->version, "4."))
        return fail(error, "experiment.xml 4.0, which only development versions of HPCToolkit "
                           "wrote in 2021 and 2022, cannot be read; use the measurement");
    static const char *const known[] = {"2.0", "2.1", "2.2"};
    return text_find(known, LENGTH(known), document->version) >= 0 ||
           fail(error, "experiment.xml of version '%.20s'; only 2.0 to 2.2 can be read",
                document->version);
}

static bool add_column(struct xml_document *document, const char **attributes,
                       struct error *error) {
    const char *form = xml_attribute(attributes, "v");
    int known_form = *form ? text_find(form_words, FORMS, form) : FORM_RAW;
    uint64_t visibility = number_or(attributes, "show", METRIC_SHOWN);
    struct document_column column = {
        .order = (uint32_t)number_or(attributes, "o", UINT64_MAX) + 1,
        .name = keep_attribute(document, attributes, "n"),
        .description = keep_attribute(document, attributes, "md"),
        .format = keep_attribute(document, attributes, "fmt"),
        .formula = "",
        .form = known_form < 0 ? FORM_FINAL : (enum column_form)known_form,
        .visibility = visibility < METRIC_VISIBILITIES ? (enum visibility)visibility : METRIC_SHOWN,
        .is_exclusive = strcmp(xml_attribute(attributes, "t"), part_words[SUMMARY_EXCLUSIVE]) == 0,
        .shows_percent = number_or(attributes, "show-percent", 1) != 0,
        .period = 1,
        .sampling = {.is_multiplexed = number_or(attributes, "em", 0) != 0,
                     .samples = number_or(attributes, "es", 0)}};
    double period;
    if (parse_double(xml_attribute(attributes, "ep"), &period) && period > 0 &&
        cost_is_valid(period))
        column.sampling.mean_period = period;
    if (!get_id(attributes, "i", &column.id, error))
        return false;
    array_push(&document->columns, column);
    return true;
}

static void describe_column(struct xml_document *document, const char *tag,
                            const char **attributes) {
    struct document_column *column = &array_last(&document->columns);
    const char *key = xml_attribute(attributes, "n");
    if (strcmp(tag, "MetricFormula") == 0 && strcmp(xml_attribute(attributes, "t"), "view") == 0)
        column->formula = keep_attribute(document, attributes, "frm");
    else if (strcmp(tag, "NV") == 0 && strcmp(key, "units") == 0)
        column->counts_events = strcmp(xml_attribute(attributes, "v"), "events") == 0;
    else if (strcmp(tag, "NV") == 0 && strcmp(key, "period") == 0)
        column->period = MAX(number_or(attributes, "v", 1), 1);
}

static bool add_file_column(struct xml_document *document, const char **attributes,
                            struct error *error) {
    struct file_column column = {.name = keep_attribute(document, attributes, "n")};
    column.group = (uint32_t)strtoul(xml_attribute(attributes, "db-glob"), NULL, 10);
    if (!get_id(attributes, "db-id", &column.position, error) ||
        !get_id(attributes, "db-num-metrics", &column.width, error))
        return false;
    if (column.position >= column.width)
        return fail(error, "db-id is not below db-num-metrics");
    array_push(&document->file_columns, column);
    return true;
}

static bool add_name(struct xml_document *document, enum name_kind kind, const char **attributes,
                     struct error *error) {
    uint32_t id;
    if (!get_id(attributes, "i", &id, error))
        return false;
    struct stored_name name = {keep_attribute(document, attributes, "n"), 0};
    if (!parse_unsigned(bytes_of_string(xml_attribute(attributes, "v")), 16, &name.address))
        name.address = 0;
    *id_map_place(&document->name_positions[kind], id) = (uint32_t)document->names.count;
    array_push(&document->names, name);
    return true;
}

static bool open_element(void *state, const char *tag, const char **attributes,
                         struct error *error) {
    static const char *const name_tags[NAME_KINDS] = {"LoadModule", "File", "Procedure"};
    struct xml_document *document = state;
    if (!document->version)
        return check_version(document, tag, attributes, error);
    int kind = text_find(name_tags, NAME_KINDS, tag);
    if (kind >= 0)
        return add_name(document, (enum name_kind)kind, attributes, error);
    if (strcmp(tag, "Metric") == 0)
        return add_column(document, attributes, error);
    if (strcmp(tag, "MetricDB") == 0)
        return add_file_column(document, attributes, error);
    if (strcmp(tag, "SecFlatProfile") == 0)
        return fail(error, "a flat profile, as hpcprof-flat wrote, has no call paths and cannot "
                           "be read");
    if (strcmp(tag, "Header") == 0)
        document->title = keep_attribute(document, attributes, "n");
    else if (document->columns.count)
        describe_column(document, tag, attributes);
    return true;
}

static const uint8_t *find_text(const uint8_t *start, const uint8_t *end, const char *text) {
    return memmem(start, (size_t)(end - start), text, strlen(text));
}

static bool starts_with_escape(struct bytes text) {
    static const char *const escapes[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&apos;", "&#"};
    for (size_t i = 0; i < LENGTH(escapes); i++) {
        if (bytes_start_with(text, escapes[i]))
            return true;
    }
    return false;
}

static void add_escaped(struct buffer *out, const uint8_t *at, const uint8_t *end) {
    for (; at < end; at++) {
        if (*at == '<' || *at == '"')
            buffer_add_text(out, *at == '<' ? "&lt;" : "&quot;");
        else if (*at == '&' && !starts_with_escape((struct bytes){at, (size_t)(end - at)}))
            buffer_add_text(out, "&amp;");
        else
            buffer_add_u8(out, *at);
    }
}

/* hpcprof writes a metric's description as it is, whatever it holds. `em` always follows it. */
static void add_with_descriptions_escaped(struct buffer *out, const uint8_t *at,
                                          const uint8_t *end) {
    static const char opening[] = " md=\"";
    for (const uint8_t *found; (found = find_text(at, end, opening));) {
        const uint8_t *description = found + strlen(opening);
        const uint8_t *next = find_text(description, end, opening);
        const uint8_t *closing = find_text(description, next ? next : end, "\" em=\"");
        buffer_add(out, at, (size_t)(description - at));
        at = closing ? closing : description;
        add_escaped(out, description, at);
    }
    buffer_add(out, at, (size_t)(end - at));
}

bool document_read_header(struct xml_document *document, struct bytes text, struct error *error) {
    static const struct xml_handlers handlers = {.open = open_element};
    if (text.size == 0)
        return fail(error, "the file is empty");
    array_push(&document->names, (struct stored_name){"", 0});
    const uint8_t *end = text.data + text.size;
    const uint8_t *tree = find_text(text.data, end, "<" TREE_TAG);
    struct buffer header = {0};
    add_with_descriptions_escaped(&header, text.data, tree ? tree : end);
    if (tree) {
        document->tree_offset = (size_t)(tree - text.data);
        buffer_add_text(&header, "</SecCallPathProfile></HPCToolkitExperiment>");
    }
    struct xml_input input = {0};
    bool done =
        xml_input_parse(&input, buffer_bytes(&header), header.items, &handlers, document, error);
    xml_input_free(&input);
    array_free(&header);
    return done && (tree || fail(error, "it has no " TREE_TAG));
}

void document_free(struct xml_document *document) {
    for (size_t i = 0; i < document->columns.count; i++)
        array_free(&document->columns.items[i].values);
    for (size_t kind = 0; kind < NAME_KINDS; kind++)
        id_map_free(&document->name_positions[kind]);
    array_free(&document->columns);
    array_free(&document->file_columns);
    array_free(&document->names);
    array_free(&document->elements);
    names_free(&document->texts);
}
