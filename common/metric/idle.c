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
    for (size_t i = 0; i < profile->metrics.count; i++) {
        uint32_t metric = profile->metrics.items[i];
        if (metric_seconds(metrics_get(metrics, metric)) == 0)
            continue;
        double total = 0;
        double waiting = 0;
        for (size_t j = 0; j < profile->values.count; j++) {
            const struct value *value = &profile->values.items[j];
            double cost = value->metric == metric ? value->cost : 0;
            total += cost;
            waiting += test->context_waits.items[value->context] ? cost : 0;
        }
        if (total > 0)
            return waiting >= IDLE_SHARE * total;
    }
    return false;
}

void idle_test_free(struct idle_test *test) {
    array_free(&test->scope_waits);
    array_free(&test->context_waits);
}
