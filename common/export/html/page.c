#include "export/html/page.h"

#include "base/file.h"
#include "base/shorten.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>

/* The build makes this from ../page/. */
extern const unsigned char export_page[];

#define DATA_MARK "@DATA@"

enum {
    MOST_DATA_BYTES = 4700000, /* with the template, safely below 5 MB */
    LONGEST_NAME = 400,
    LONGEST_LABEL = 60,
    PLACE_BYTES = 32, /* without its texts */
    COST_DIGITS = 9,
    MOST_PLAIN_PLACES = 18,
};

enum place_field {
    FIELD_NAME,
    FIELD_LABEL,
    FIELD_MODULE,
    FIELD_FILE,
    FIELD_LINE,
    FIELD_FUNCTION,
    FIELD_KIND,
    PLACE_FIELDS,
};

enum place_kind {
    KIND_CALLED,
    KIND_INLINED,
    KIND_LOOP,
};

void page_init(struct web_page *page) {
    *page = (struct web_page){0};
    json_writer_init(&page->json, &page->data);
    json_begin_object(&page->json, NULL);
}

void page_free(struct web_page *page) {
    json_writer_free(&page->json);
    array_free(&page->data);
    names_free(&page->texts);
    array_free(&page->places);
    id_map_free(&page->field_chain);
    id_map_free(&page->place_numbers);
    array_free(&page->scratch);
}

size_t page_room(const struct web_page *page) {
    size_t place_bytes = page->places.count / PLACE_FIELDS * PLACE_BYTES;
    size_t used = page->data.count + page->text_bytes + place_bytes + page->reserved;
    return used < MOST_DATA_BYTES ? MOST_DATA_BYTES - used : 0;
}

size_t page_place_bytes(const struct place *place) {
    size_t length = strlen(place->name);
    return PLACE_BYTES + MIN(length, LONGEST_NAME) + (length > LONGEST_LABEL ? LONGEST_LABEL : 0);
}

static uint32_t add_text(struct web_page *page, const char *text) {
    size_t known = names_count(&page->texts);
    char *printable = copy_string(text);
    text_make_printable(printable);
    uint32_t id = names_add(&page->texts, printable);
    free(printable);
    if (id >= known)
        page->text_bytes += strlen(text) + strlen("\"\",");
    return id;
}

static bool continues_character(uint8_t byte) {
    return (byte & 0xc0) == 0x80;
}

/* A name that name_shorten() leaves far too long loses its end. */
static uint32_t add_name(struct web_page *page, const char *name, size_t length) {
    struct buffer *text = &page->scratch;
    text->count = 0;
    buffer_add_text(text, name);
    name_shorten(text, length);
    if (text->count > LONGEST_NAME) {
        text->count = LONGEST_NAME;
        while (continues_character(text->items[text->count]))
            text->count--;
        buffer_add_text(text, NAME_GAP);
    }
    return add_text(page, buffer_text(text));
}

/* A loop without source is known by its address. */
static uint32_t add_file(struct web_page *page, const struct place *place) {
    if (!place->address)
        return add_text(page, place->file);
    page->scratch.count = 0;
    buffer_printf(&page->scratch, "%s+0x%" PRIx64, path_base(place->module), place->address);
    return add_text(page, buffer_text(&page->scratch));
}

static enum place_kind kind_of(const struct place *place) {
    if (place->is_loop)
        return KIND_LOOP;
    return place->is_inlined ? KIND_INLINED : KIND_CALLED;
}

void page_put_place(struct web_page *page, const char *key, const struct place *place) {
    uint32_t fields[PLACE_FIELDS] = {[FIELD_LINE] = place->line,
                                     [FIELD_FUNCTION] = place->function,
                                     [FIELD_KIND] = kind_of(place)};
    fields[FIELD_NAME] = add_name(page, place->name, LONGEST_NAME);
    fields[FIELD_LABEL] = add_name(page, place->name, LONGEST_LABEL);
    fields[FIELD_MODULE] = add_text(page, place->module);
    fields[FIELD_FILE] = add_file(page, place);
    uint64_t chain = 0;
    for (size_t field = 0; field < PLACE_FIELDS; field++)
        chain = id_map_number(&page->field_chain, chain << 32 | fields[field], NULL);
    bool is_new;
    uint32_t number = id_map_number(&page->place_numbers, chain, &is_new);
    for (size_t field = 0; is_new && field < PLACE_FIELDS; field++)
        array_push(&page->places, fields[field]);
    json_put_count(&page->json, key, number - 1);
}

void page_put_text(struct web_page *page, const char *key, const char *text) {
    json_put_count(&page->json, key, add_text(page, text));
}

/* Sums of fractions have many digits that say nothing. Those before the point all stay. */
void page_put_cost(struct web_page *page, const char *key, double cost) {
    const double least_digits = pow(10, COST_DIGITS - 1);
    double scale = 1;
    int places = 0;
    for (; cost != 0 && fabs(cost) * scale <= least_digits; places++)
        scale *= 10;
    if (cost > 0 && places > 0 && places <= MOST_PLAIN_PLACES)
        json_put_scaled(&page->json, key, (uint64_t)(cost * scale + 0.5), places);
    else
        json_put_number(&page->json, key, isfinite(scale) ? round(cost * scale) / scale : cost);
}

void page_put_metric(struct web_page *page, const struct metric *metric, double seconds) {
    json_put_text(&page->json, "name", metric->name);
    json_put_number(&page->json, "seconds", seconds);
    json_put_bool(&page->json, "isBytes", metric->unit.quantity == QUANTITY_BYTES);
}

/* Only "</" and "<!" could end the script element that holds the data, or hide its end. In JSON
 * they occur only in strings. */
static bool write_as_script(struct output *output, const char *json, struct error *error) {
    for (const char *bracket = json; (bracket = strchr(bracket, '<')); bracket++) {
        if (bracket[1] != '/' && bracket[1] != '!')
            continue;
        buffer_add(&output->pending, json, (size_t)(bracket - json));
        buffer_add_text(&output->pending, "\\u003c");
        json = bracket + 1;
    }
    return output_write(output, bytes_of_string(json), error);
}

bool page_write(struct web_page *page, struct output *output, struct error *error) {
    struct json_writer *json = &page->json;
    json_begin_array(json, "places");
    for (size_t i = 0; i < page->places.count; i++)
        json_put_count(json, NULL, page->places.items[i]);
    json_end_array(json);
    json_begin_array(json, "texts");
    for (uint32_t id = 0; id < names_count(&page->texts); id++)
        json_put_text(json, NULL, names_get(&page->texts, id));
    json_end_array(json);
    json_end_object(json);

    const char *template = (const char *)export_page;
    const char *mark = strstr(template, DATA_MARK);
    buffer_add(&output->pending, template, (size_t)(mark - template));
    return write_as_script(output, buffer_text(&page->data), error) &&
           output_write(output, bytes_of_string(mark + strlen(DATA_MARK)), error);
}
