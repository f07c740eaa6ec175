/* The flat profile of hpcrun-flat: for each module and event a histogram of addresses, and no call
 * paths. Unlike .hpcrun it is little-endian. */
#include "base/file.h"
#include "base/lines.h"
#include "base/number.h"
#include "format/hpcrun/parts.h"

#define FLAT_MAGIC "HPCRUN-FLAT_______"

enum {
    BUCKET_SIZE = 12
};

struct flat_module {
    uint32_t name;
    uint64_t base;
    struct names events; /* so that a repeated one gets a suffix */
};

/* PROGRAM.hpcrun-flat.HOST.PID.0xTHREAD, perhaps with a generation after it. */
static bool parse_name(const char *name, struct input_order *order, struct bytes *host) {
    struct bytes text = bytes_of_string(name);
    struct bytes thread;
    struct bytes pid;
    if (!take_from_last(&text, ".hpcrun-flat.", host) || !take_from_last(host, ".0x", &thread) ||
        !take_from_last(host, ".", &pid))
        return false;
    struct bytes generation = bytes_of_string("0");
    take_from_last(&thread, ".", &generation);
    return parse_unsigned(pid, 10, &order->pid) && parse_unsigned(thread, 16, &order->thread) &&
           parse_unsigned(generation, 10, &order->generation);
}

static bool claims_name(const char *name, struct input_order *order) {
    struct bytes host;
    return parse_name(name, order, &host) || bytes_end_with(bytes_of_string(name), ".hpcrun-flat");
}

static void identify(struct profile *profile, const char *path) {
    struct input_order order;
    struct bytes host;
    profile_set_string(profile, PROFILE_FORMAT, bytes_of_string("hpcrun-flat 01.00"));
    if (parse_name(path_base(path), &order, &host)) {
        profile_set_string(profile, PROFILE_HOST, host);
        profile->pid = order.pid;
        profile->thread = (uint32_t)order.thread;
    }
}

static bool recognizes(struct bytes contents) {
    return bytes_start_with(contents, FLAT_MAGIC);
}

/* Structure files hold link-time addresses. A library or position-independent program is linked at
 * 0, and any other program where it is loaded: below 4 GB, or at a usual place of MIPS or IA-64. */
static uint64_t link_address(struct bytes path, uint64_t load_address) {
    struct bytes name = path;
    struct bytes stem;
    take_from_last(&path, "/", &name);
    bool is_library = bytes_end_with(name, ".so") || take_until(&name, ".so.", &stem);
    bool is_fixed = load_address <= UINT32_MAX || load_address == 0x120000000U ||
                    load_address == 0x4000000000000000U;
    return is_fixed && !is_library ? load_address : 0;
}

static bool fail_cut_short(struct error *error) {
    return fail(error, "cut short or damaged: a count exceeds what the file holds");
}

static bool read_event(struct decoded *decoded, struct flat_module *module, struct cursor *cursor,
                       struct error *error) {
    struct bytes name = cursor_le_string(cursor);
    struct bytes description = cursor_le_string(cursor);
    struct metric metric = {
        .period = cursor_le64(cursor), .visibility = METRIC_SHOWN, .shows_percent = true};
    struct bytes buckets = cursor_take(cursor, cursor_le64(cursor), BUCKET_SIZE);
    if (cursor->overrun)
        return fail_cut_short(error);
    char *text = copy_bytes(description.data, description.size);
    metric.name = names_get(&module->events, names_add_unique(&module->events, name));
    metric.description = text;
    uint32_t id;
    bool done = metrics_add(&decoded->metrics, &metric, &id, error);
    free(text);
    for (size_t at = 0; done && at < buckets.size; at += BUCKET_SIZE) {
        double cost = load_le32(buckets.data + at) * (double)metric.period;
        struct scope scope = {.kind = SCOPE_INSTRUCTION, .role = ROLE_SAMPLE};
        scope.module = module->name;
        scope.address = module->base + load_le64(buckets.data + at + 4);
        if (cost != 0)
            profile_add_cost(
                decoded->profiles.items,
                cct_child(&decoded->tree, CCT_ROOT, scopes_add(&decoded->scopes, scope)), id, cost);
    }
    return done;
}

static bool read_module(struct decoded *decoded, struct cursor *cursor, struct error *error) {
    struct bytes path = cursor_le_string(cursor);
    struct flat_module module = {.base = link_address(path, cursor_le64(cursor))};
    module.name = hpcrun_module_name(&decoded->scopes.names, path);
    struct profile *profile = decoded->profiles.items;
    if (!profile->strings[PROFILE_PROGRAM]) /* it comes first */
        profile_set_string(profile, PROFILE_PROGRAM,
                           bytes_of_string(path_base(cct_name(&decoded->tree, module.name))));
    bool done = true;
    for (uint32_t events = cursor_le32(cursor); done && events > 0; events--)
        done = read_event(decoded, &module, cursor, error);
    names_free(&module.events);
    return done && (!cursor->overrun || fail_cut_short(error));
}

static bool decode(struct decoded *decoded, const char *path, struct bytes contents,
                   struct error *error) {
    decoded_memory(decoded, 0, NULL);
    decoded_clear_metrics(decoded);
    if (!take_prefix(&contents, FLAT_MAGIC "01.00l"))
        return fail(error, "cut short, or not a flat profile of version 01.00");
    identify(decoded_add_profile(decoded), path);
    struct cursor cursor = cursor_over(contents);
    uint32_t modules = cursor_le32(&cursor);
    if (modules == 0)
        return fail(error, "cut short or damaged: it has no modules");
    for (; modules > 0; modules--) {
        if (!read_module(decoded, &cursor, error))
            return false;
    }
    return cursor_left(&cursor) == 0 || fail(error, "damaged: bytes follow its last module");
}

const struct input_format hpcrun_flat_format = {
    .claims_name = claims_name,
    .recognizes = recognizes,
    .decode = decode,
};
