#include "metric/idle.h"

#include "base/text.h"
#include "metric/choice.h"

static const double IDLE_SHARE = 0.95;

/* The C library has many aliases for each: __GI___poll, __libc_poll, poll@@GLIBC_2.2.5. */
static bool is_waiting_call(const char *name) {
    static const char *const calls[] = {
        "poll",        "ppoll",        "poll_nocancel",      "epoll_wait",
        "epoll_pwait", "epoll_pwait2", "epoll_wait_nocancel"};
    static const char *const prefixes[] = {"GI_", "libc_"};
    name += strspn(name, "_");
    for (size_t i = 0; i < LENGTH(prefixes); i++) {
        if (text_starts_with(name, prefixes[i]))
            name += strlen(prefixes[i]);
        name += strspn(name, "_");
    }
    struct bytes word = {(const uint8_t *)name, strcspn(name, " @")};
    for (size_t i = 0; i < LENGTH(calls); i++) {
        if (bytes_are(word, calls[i]))
            return true;
    }
    return false;
}

static void follow_tree(struct idle_test *test, const struct cct *tree) {
    for (uint32_t id = (uint32_t)test->scope_waits.count; id < tree->scopes->list.count; id++) {
        const struct scope *scope = scopes_get(tree->scopes, id);
        array_push(&test->scope_waits,
                   scope->kind == SCOPE_FUNCTION && is_waiting_call(cct_name(tree, scope->name)));
    }
    array_extend(&test->context_waits, 1);
    for (uint32_t id = (uint32_t)test->context_waits.count; id < cct_size(tree); id++)
        array_push(&test->context_waits, test->context_waits.items[cct_parent(tree, id)] ||
                                             test->scope_waits.items[cct_scope_id(tree, id)]);
}

bool profile_is_idle(struct idle_test *test, const struct cct *tree, const struct metrics *metrics,
                     const struct profile *profile) {
    follow_tree(test, tree);
    for (uint32_t id = (uint32_t)test->metric_is_time.count; id < metrics_count(metrics); id++)
        array_push(&test->metric_is_time, metric_seconds(metrics_get(metrics, id)) != 0);
    uint32_t time = UINT32_MAX;
    double total = 0;
    double waiting = 0;
    for (size_t i = 0; i < profile->values.count; i++) {
        const struct value *value = &profile->values.items[i];
        if (value->metric > time || !test->metric_is_time.items[value->metric] || value->cost == 0)
            continue;
        if (value->metric < time)
            total = waiting = 0;
        time = value->metric;
        total += value->cost;
        waiting += test->context_waits.items[value->context] ? value->cost : 0;
    }
    return total > 0 && waiting >= IDLE_SHARE * total;
}

void idle_test_free(struct idle_test *test) {
    array_free(&test->metric_is_time);
    array_free(&test->scope_waits);
    array_free(&test->context_waits);
}
