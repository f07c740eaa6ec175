#include "analysis/diagnosis/causes.h"

#include "base/text.h"
#include "cct/made_up_names.h"

static const double NEARLY_ALL = 0.8;

struct cause_search {
    const struct inquiry *inquiry;
    const struct run *run;
    const struct loss *loss;
    double *below, *time; /* by path: the loss and all time, with those of its callees */
    double *of_function;  /* 0 has what no function answers for */
    struct causes *causes;
    double in_own_code; /* all time, without that of threads which are idle outside it */
};

struct loss loss_make(const struct inquiry *inquiry) {
    size_t size = cct_size(inquiry->tree);
    return (struct loss){allocate(size, sizeof(double)), allocate(size, sizeof(struct vote))};
}

double loss_total(const struct inquiry *inquiry, const struct loss *loss) {
    double total = 0;
    for (uint32_t context = 0; context < cct_size(inquiry->tree); context++)
        total += loss->seconds[context];
    return total;
}

void loss_free(struct loss *loss) {
    free(loss->seconds);
    free(loss->ranks);
}

static uint32_t function_at_fault(const struct run *run, uint32_t context) {
    return run_function(run, own_code_frame(&run->own, context));
}

/* The path of the own code that calls a path, or 0. */
static uint32_t caller_of(const struct inquiry *inquiry, uint32_t path) {
    return inquiry->paths[cct_parent(inquiry->tree, path)];
}

/* By path, with the total at 0. The caller frees the list. */
static double *sum_along_paths(const struct inquiry *inquiry, const double *seconds) {
    double *sums = allocate(cct_size(inquiry->tree), sizeof *sums);
    for (uint32_t context = 0; context < cct_size(inquiry->tree); context++)
        sums[inquiry->paths[context]] += seconds[context];
    for (uint32_t path = (uint32_t)cct_size(inquiry->tree); path-- > 1;)
        sums[caller_of(inquiry, path)] += sums[path];
    return sums;
}

bool cause_covers(const struct inquiry *inquiry, const struct found_cause *cause,
                  uint32_t context) {
    const struct run *run = inquiry->run;
    uint32_t path = inquiry->paths[context];
    if (!cause->frame)
        return true;
    if (!cause->has_callees)
        return run_function(run, path) == run_function(run, cause->frame);
    while (path > cause->frame)
        path = caller_of(inquiry, path);
    return path == cause->frame;
}

/* To name a path below which nearly all the time is spent, as that of main, would say nothing. */
static bool is_specific(const struct cause_search *search, uint32_t path) {
    return path && search->time[path] < NEARLY_ALL * search->in_own_code;
}

/* How much of the time of a function, with its callees, lies at one of its frames. */
static double share_of_frame(const struct cause_search *search, uint32_t frame) {
    const struct inquiry *inquiry = search->inquiry;
    uint32_t function = run_function(search->run, frame);
    double all = 0;
    for (uint32_t context = 1; context < cct_size(inquiry->tree); context++)
        all += run_function(search->run, context) == function ? search->time[context] : 0;
    return all > 0 ? search->time[frame] / all : 1;
}

static bool is_outlined(const char *name) {
    return strstr(name, "omp_outlined") || strstr(name, "._omp_fn.") || strstr(name, "!$omp ");
}

/* The function in which an OpenMP construct was written. GCC's names tell it. Otherwise it is the
 * caller, if that makes the call at the construct: after a tail call it is gone from the path. */
static const char *name_in_source(const struct cause_search *search, uint32_t frame) {
    const struct run *run = search->run;
    const char *name = inquiry_name(search->inquiry, frame);
    const char *suffix = strstr(name, "._omp_fn.");
    if (suffix) {
        struct names *names = &search->causes->names;
        struct bytes stem = {(const uint8_t *)name, (size_t)(suffix - name)};
        return names_get(names, names_add_bytes(names, stem));
    }
    uint32_t caller = frame;
    for (; caller && is_outlined(inquiry_name(search->inquiry, caller));
         caller = caller_of(search->inquiry, caller))
        frame = caller;
    if (caller == frame || !caller)
        return name;
    const struct cct *tree = search->inquiry->tree;
    uint32_t call = own_code_line(&run->own, tree, cct_parent(tree, frame));
    bool is_at_construct = !call || cct_scope(tree, call)->line == cct_scope(tree, frame)->line;
    return is_at_construct ? inquiry_name(search->inquiry, caller) : name;
}

/* A kernel that does no harm for its other callers is not what has to change: this caller is. */
static struct found_cause cause_in_function(const struct cause_search *search, uint32_t function) {
    const struct run *run = search->run;
    struct found_cause found = {.seconds = search->of_function[function]};
    struct vote frames = {0};
    for (uint32_t context = 1; context < cct_size(search->inquiry->tree); context++) {
        if (search->loss->seconds[context] > 0 && function_at_fault(run, context) == function)
            vote_add(&frames, search->inquiry->paths[context], search->loss->seconds[context]);
    }
    uint32_t frame = found.frame = frames.leader;
    if (frames.margin < found.seconds / 2)
        return found;
    while (frame && share_of_frame(search, frame) < 0.6)
        frame = caller_of(search->inquiry, frame);
    if (frame != found.frame && is_specific(search, frame))
        return (struct found_cause){.frame = frame, .has_callees = true, search->below[frame]};
    if (frame && frame == caller_of(search->inquiry, found.frame))
        found.caller = name_in_source(search, frame);
    return found;
}

/* The innermost frame with most of the loss below it. */
static struct found_cause common_caller(const struct cause_search *search) {
    uint32_t frame = 0;
    for (uint32_t context = 1; context < cct_size(search->inquiry->tree); context++) {
        if (search->below[context] >= NEARLY_ALL * search->below[CCT_ROOT])
            frame = context;
    }
    if (!is_specific(search, frame))
        return (struct found_cause){.seconds = search->below[CCT_ROOT]};
    return (struct found_cause){.frame = frame, .has_callees = true, search->below[frame]};
}

/* The line is the one with most of the loss, or else the function's first. */
static void describe(const struct cause_search *search, struct found_cause *found) {
    const struct run *run = search->run;
    const struct cct *tree = search->inquiry->tree;
    struct vote lines = {0};
    struct vote ranks = {0};
    double voted = 0;
    double in_library = 0;
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        double seconds = search->loss->seconds[context];
        if (seconds <= 0 || !cause_covers(search->inquiry, found, context))
            continue;
        struct vote rank = search->loss->ranks[context];
        vote_add(&ranks, rank.leader, rank.margin);
        voted += seconds;
        in_library += context_is_own_code(&run->own, context) ? 0 : seconds;
        uint32_t line = found->has_callees ? 0 : own_code_line(&run->own, tree, context);
        vote_add(&lines, cct_scope_id(tree, line), seconds);
    }
    found->is_in_library = in_library > voted / 20;
    found->rank = ranks.margin > voted / 2 ? ranks.leader : NO_RANK;
    struct place place = run_function_place(run, run_function(run, found->frame));
    if (!found->frame || procedure_name_is_made_up(place.name))
        return;
    found->cause = (struct cause){name_in_source(search, found->frame), place.file, place.line};
    found->is_region = is_outlined(place.name);
    const struct scope *line = scopes_get(tree->scopes, lines.leader);
    if (line->line && *run_source_file(run, line) && lines.margin > 0) {
        found->cause.file = run_source_file(run, line);
        found->cause.line = line->line;
    }
}

static double share_lost(const struct cause_search *search, const struct found_cause *cause) {
    return search->below[cause->frame] / search->time[cause->frame];
}

static void add_functions(const struct cause_search *search, double least) {
    double total = search->below[CCT_ROOT];
    struct causes *causes = search->causes;
    search->of_function[0] = 0;
    while (causes->count < MOST_CAUSES) {
        uint32_t top = 0;
        for (uint32_t function = 1; function < run_function_count(search->run); function++)
            top = search->of_function[function] > search->of_function[top] ? function : top;
        if (search->of_function[top] < fmin(least, total / 2) || !top)
            return;
        struct found_cause *found = &causes->items[causes->count++];
        *found = cause_in_function(search, top);
        describe(search, found);
        search->of_function[top] = 0;
    }
}

/* Several functions are one cause if their caller does little else, and is late on one rank. */
static bool explains_all(const struct cause_search *search, const struct found_cause *caller) {
    const struct causes *causes = search->causes;
    const struct found_cause *first = &causes->items[0];
    if (causes->count == 0)
        return true;
    if (!caller->frame || first->seconds >= NEARLY_ALL * caller->seconds)
        return false;
    for (size_t i = 0; i < causes->count; i++) {
        if (causes->items[i].rank != caller->rank)
            return false;
    }
    return share_lost(search, caller) >= NEARLY_ALL * share_lost(search, first);
}

struct causes causes_find(const struct inquiry *inquiry, const struct loss *loss, double least) {
    const struct run *run = inquiry->run;
    struct causes causes = {0};
    if (!(loss_total(inquiry, loss) >= least))
        return causes;
    struct cause_search search = {inquiry,
                                  run,
                                  loss,
                                  sum_along_paths(inquiry, loss->seconds),
                                  sum_along_paths(inquiry, inquiry->typical),
                                  allocate(run_function_count(run), sizeof(double)),
                                  .causes = &causes};
    for (uint32_t context = 1; context < cct_size(inquiry->tree); context++) {
        search.of_function[function_at_fault(run, context)] += loss->seconds[context];
        search.in_own_code += inquiry->paths[context] ? inquiry->typical[context] : 0;
    }
    add_functions(&search, least);
    struct found_cause caller = common_caller(&search);
    describe(&search, &caller);
    if (explains_all(&search, &caller)) {
        causes.items[0] = caller;
        causes.count = 1;
    }
    free(search.below);
    free(search.time);
    free(search.of_function);
    return causes;
}
