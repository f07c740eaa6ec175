#include "analysis/diagnosis/imbalance.h"

/* Of the seconds that are worth a finding: what a call site or a region needs to be looked at. */
static const double SITE_SHARE = 0.5;
static const double REGION_SHARE = 0.1;

struct function_excess {
    double mean, late; /* of all members, and of the late ones */
    double above;      /* the sum over its paths on which the late ones have more */
    double of_member, least;
    uint32_t members; /* late ones that have time in it */
    bool is_listed;
};

struct context_excess {
    double late;                       /* the late members' time */
    double mean_on_path, late_on_path; /* if it is the frame of a path */
    bool is_listed;
};

/* The late members of a group against all of it. The lists say what is not zero. */
struct contrast {
    const struct inquiry *inquiry;
    struct imbalance *imbalance;
    struct context_excess *contexts;
    struct function_excess *functions;
    ARRAY(uint32_t) context_list, function_list;
    struct profile profile;
};

static inline uint32_t function_of(const struct contrast *contrast, uint32_t context) {
    const struct run *run = contrast->inquiry->run;
    return run_function(run, run_owner_frame(run, context));
}

static inline struct context_excess *path_of(const struct contrast *contrast, uint32_t context) {
    uint32_t path = contrast->inquiry->paths[context];
    return &contrast->contexts[path ? path : run_owner_frame(contrast->inquiry->run, context)];
}

/* A context's part of what the late members spend on its path above the mean. */
static inline double excess_at(const struct contrast *contrast, uint32_t context) {
    const struct context_excess *path = path_of(contrast, context);
    double excess = path->late_on_path - path->mean_on_path;
    return excess > 0 ? excess * contrast->contexts[context].late / path->late_on_path : 0;
}

static inline struct function_excess *add_time(struct contrast *contrast, uint32_t context,
                                               double of_all, double of_late) {
    struct function_excess *function = &contrast->functions[function_of(contrast, context)];
    if (!contrast->contexts[context].is_listed)
        array_push(&contrast->context_list, context);
    if (!function->is_listed)
        array_push(&contrast->function_list, (uint32_t)(function - contrast->functions));
    contrast->contexts[context].is_listed = function->is_listed = true;
    contrast->contexts[context].late += of_late;
    struct context_excess *path = path_of(contrast, context);
    path->mean_on_path += of_all;
    path->late_on_path += of_late;
    function->mean += of_all;
    function->late += of_late;
    return function;
}

/* The deviation that sampling alone gives to the late members' mean of a time. */
static double noise_of(const struct inquiry *inquiry, double mean, size_t late, size_t all) {
    return sqrt(inquiry->period * mean * (1 / (double)late - 1 / (double)all));
}

struct verdict {
    double seconds; /* that the group waits for its late members */
    double weight;  /* of the group in the run */
    size_t late, all;
    uint32_t rank;
    bool needs_agreement; /* any of the late members may be a bystander */
    bool may_be_serial;
    struct loss *loss;
};

static bool is_serial(const struct function_excess *function, const struct verdict *verdict) {
    return verdict->may_be_serial && function->mean * (double)verdict->all < 1.1 * function->late;
}

static double excess_of(const struct contrast *contrast, const struct function_excess *function,
                        const struct verdict *verdict) {
    double excess = function->late - function->mean;
    bool is_real =
        is_serial(function, verdict) ||
        excess > 2 * noise_of(contrast->inquiry, function->mean, verdict->late, verdict->all);
    return is_real && function->above > 0 ? excess : 0;
}

static void clear(struct contrast *contrast) {
    for (size_t i = 0; i < contrast->context_list.count; i++) {
        uint32_t context = contrast->context_list.items[i];
        *path_of(contrast, context) = contrast->contexts[context] = (struct context_excess){0};
    }
    for (size_t i = 0; i < contrast->function_list.count; i++)
        contrast->functions[contrast->function_list.items[i]] = (struct function_excess){0};
    contrast->context_list.count = contrast->function_list.count = 0;
}

/* Shares the waiting among the functions in which the late members spend more, and starts afresh.
 */
static void charge(struct contrast *contrast, const struct verdict *verdict) {
    double total = 0;
    for (size_t i = 0; i < contrast->context_list.count; i++) {
        uint32_t context = contrast->context_list.items[i];
        contrast->functions[function_of(contrast, context)].above += excess_at(contrast, context);
    }
    for (size_t i = 0; i < contrast->function_list.count; i++)
        total +=
            excess_of(contrast, &contrast->functions[contrast->function_list.items[i]], verdict);
    double scale = verdict->weight * fmin(verdict->seconds / total, 1);
    for (size_t i = 0; i < contrast->context_list.count; i++) {
        uint32_t context = contrast->context_list.items[i];
        const struct function_excess *function =
            &contrast->functions[function_of(contrast, context)];
        double seconds = excess_at(contrast, context) * excess_of(contrast, function, verdict);
        bool is_agreed =
            function->members == verdict->late && function->least >= function->late / 2;
        struct loss *loss =
            is_serial(function, verdict) ? &contrast->imbalance->serial : verdict->loss;
        if (seconds > 0 && (is_agreed || !verdict->needs_agreement)) {
            loss->seconds[context] += seconds * scale / function->above;
            vote_add(&loss->ranks[context], verdict->rank, seconds * scale / function->above);
        }
    }
    clear(contrast);
}

/* Ranks. At a collective call, those that wait least are the late ones. Each costly one is a site
 * of its own, and all other calls together are site 0. The last site is the end of the run. */

struct sites {
    uint32_t *of_entrance;
    size_t count;
    double *waits; /* by rank and site */
    double *mean;  /* by context: of the time outside MPI */
};

static bool keeps_rank_busy(enum time_kind kind) {
    return !time_is_mpi(kind) && kind != TIME_ABSENT;
}

/* What the copies of one call share. */
static uint64_t key_of_call(const struct inquiry *inquiry, uint32_t entrance) {
    uint32_t line = own_code_line(&inquiry->run->own, inquiry->tree, entrance);
    return id_map_key(inquiry->paths[entrance], cct_scope(inquiry->tree, line)->line);
}

static void list_sites(struct sites *sites, const struct inquiry *inquiry) {
    *sites = (struct sites){allocate(cct_size(inquiry->tree), sizeof(uint32_t)), .count = 1};
    struct id_map calls = {0};
    ARRAY(struct {
        double seconds;
        uint32_t site;
    })
    list = {0};
    array_extend(&list, 1);
    for (uint32_t context = 1; context < cct_size(inquiry->tree); context++) {
        struct context_time time = inquiry->kinds[context];
        if (time.entrance != context ||
            (time.kind != TIME_COLLECTIVE && time.kind != TIME_START_UP))
            continue;
        uint32_t call = id_map_number(&calls, key_of_call(inquiry, context), NULL);
        array_extend(&list, (size_t)call + 1);
        list.items[call].seconds += inquiry->inclusive[context];
        sites->of_entrance[context] = call;
        if (!list.items[call].site && list.items[call].seconds >= SITE_SHARE * inquiry->least)
            list.items[call].site = (uint32_t)sites->count++;
    }
    for (uint32_t context = 1; context < cct_size(inquiry->tree); context++)
        sites->of_entrance[context] = list.items[sites->of_entrance[context]].site;
    sites->count++;
    id_map_free(&calls);
    array_free(&list);
}

/* A rank that has ended, or sleeps in MPI_Finalize, waits too. But in CPU time, what a rank lacks
 * may be its own sleep or I/O, for which the others would then be seen to wait in MPI. */
static void measure_last_site(const struct inquiry *inquiry, const struct teams *teams,
                              struct sites *sites) {
    double latest = 0;
    for (size_t rank = 0; rank < teams->list.count; rank++) {
        const struct team *team = &teams->list.items[rank];
        latest = fmax(latest, team_time_outside_mpi(team) - thread_time_in_mpi(team->leader_time));
    }
    for (size_t rank = 0; rank < teams->list.count; rank++) {
        const struct team *team = &teams->list.items[rank];
        double total = team_time_outside_mpi(team) + thread_time_in_mpi(team->leader_time);
        sites->waits[(rank + 1) * sites->count - 1] = fmax(latest - total, 0) * inquiry->unit;
    }
}

static bool measure_sites(struct contrast *contrast, const struct teams *teams, struct sites *sites,
                          struct error *error) {
    const struct inquiry *inquiry = contrast->inquiry;
    sites->waits = allocate(teams->list.count * sites->count, sizeof *sites->waits);
    sites->mean = allocate(cct_size(inquiry->tree), sizeof *sites->mean);
    for (size_t rank = 0; rank < teams->list.count; rank++) {
        if (!inquiry_load(inquiry, teams->list.items[rank].leader, &contrast->profile, error))
            return false;
        for (size_t i = 0; i < contrast->profile.values.count; i++) {
            struct value value = contrast->profile.values.items[i];
            struct context_time time = inquiry->kinds[value.context];
            if (time_is_mpi(time.kind))
                sites->waits[rank * sites->count + sites->of_entrance[time.entrance]] += value.cost;
            else if (keeps_rank_busy(time.kind))
                sites->mean[value.context] += value.cost / (double)teams->list.count;
        }
    }
    return true;
}

static bool add_late_rank(struct contrast *contrast, const struct run_thread *leader, size_t late,
                          struct error *error) {
    const struct profile *profile = &contrast->profile;
    if (!inquiry_load(contrast->inquiry, leader, &contrast->profile, error))
        return false;
    for (size_t i = 0; i < profile->values.count; i++) {
        struct value value = profile->values.items[i];
        if (keeps_rank_busy(contrast->inquiry->kinds[value.context].kind))
            add_time(contrast, value.context, 0, value.cost / (double)late)->of_member +=
                value.cost;
    }
    for (size_t i = 0; i < profile->values.count; i++) {
        struct function_excess *function =
            &contrast->functions[function_of(contrast, profile->values.items[i].context)];
        if (function->of_member == 0)
            continue;
        function->least =
            function->members++ ? fmin(function->least, function->of_member) : function->of_member;
        function->of_member = 0;
    }
    return true;
}

static bool compare_at_site(struct contrast *contrast, const struct teams *teams,
                            const struct sites *sites, size_t site, struct error *error) {
    const struct inquiry *inquiry = contrast->inquiry;
    const double *waits = sites->waits + site;
    struct verdict verdict = {.weight = (double)teams->list.count / (double)inquiry->team_count,
                              .all = teams->list.count,
                              .needs_agreement = site == 0,
                              .loss = &contrast->imbalance->ranks};
    double mean = 0;
    double least = INFINITY;
    for (size_t rank = 0; rank < verdict.all; rank++) {
        mean += waits[rank * sites->count] / (double)verdict.all;
        least = fmin(least, waits[rank * sites->count]);
    }
    double limit = least + (mean - least) / 3; /* of a late rank's waiting */
    for (size_t rank = 0; rank < verdict.all; rank++) {
        if (waits[rank * sites->count] > limit)
            continue;
        verdict.seconds +=
            (mean - waits[rank * sites->count] - verdict.seconds) / (double)++verdict.late;
        verdict.rank = verdict.late == 1 ? teams->list.items[rank].leader->rank : NO_RANK;
    }
    /* Among many ranks, chance alone makes one look late. */
    double deviations = 2 + sqrt(2 * log((double)verdict.all));
    if (verdict.seconds < REGION_SHARE * inquiry->least ||
        verdict.seconds <= deviations * noise_of(inquiry, mean, verdict.late, verdict.all))
        return true;
    contrast->imbalance->waiting += verdict.seconds * verdict.weight;
    for (uint32_t context = 1; context < cct_size(inquiry->tree); context++) {
        if (sites->mean[context] > 0)
            add_time(contrast, context, sites->mean[context], 0);
    }
    for (size_t rank = 0; rank < verdict.all; rank++) {
        if (waits[rank * sites->count] <= limit &&
            !add_late_rank(contrast, teams->list.items[rank].leader, verdict.late, error))
            return false;
    }
    charge(contrast, &verdict);
    return true;
}

static bool compare_ranks(struct contrast *contrast, const struct teams *teams,
                          struct error *error) {
    struct sites sites;
    list_sites(&sites, contrast->inquiry);
    bool done = measure_sites(contrast, teams, &sites, error);
    measure_last_site(contrast->inquiry, teams, &sites);
    for (size_t site = 0; done && site < sites.count; site++)
        done = compare_at_site(contrast, teams, &sites, site, error);
    free(sites.of_entrance);
    free(sites.waits);
    free(sites.mean);
    return done;
}

/* Threads. They meet at the end of each parallel region, so each is a phase with a late thread of
 * its own. Phase 0 is all outside regions. */

struct team_phase {
    double sum, greatest, of_member;
    uint32_t latest; /* member */
};

struct team_phases {
    uint32_t *of_context;     /* the function of its region */
    struct team_phase *items; /* by function */
    ARRAY(uint32_t) list;     /* those of the team at hand */
    /* The team's times. A value's `metric` is the member. */
    struct profile times;
    size_t size;
    uint32_t leader;
};

/* Of constructs that directly enclose each other, the innermost counts: under TAU, the outer ones
 * differ between the main thread and the workers. */
static uint32_t *list_regions(const struct run *run) {
    const struct cct *tree = &run->dataset.tree;
    uint32_t *regions = allocate(cct_size(tree), sizeof *regions);
    for (uint32_t context = 1; context < cct_size(tree); context++) {
        regions[context] = regions[cct_parent(tree, context)];
        uint32_t caller = own_code_at(&run->own, cct_parent(tree, context)).frame;
        bool is_construct =
            run->activities.of_scope.items[cct_scope_id(tree, context)].is_parallel_region;
        if (regions[context] ? is_construct && regions[context] == run_function(run, caller)
                             : run->activities.of_context.items[context].is_in_parallel_region)
            regions[context] = run_function(run, context);
    }
    return regions;
}

/* Waiting for a lock is no idleness for want of work, so it counts as the thread's load. */
static bool add_member(struct contrast *contrast, struct team_phases *phases,
                       const struct run_thread *thread, struct error *error) {
    if (!inquiry_load(contrast->inquiry, thread, &contrast->profile, error))
        return false;
    uint32_t member = (uint32_t)phases->size++;
    for (size_t i = 0; i < contrast->profile.values.count; i++) {
        struct value value = contrast->profile.values.items[i];
        enum time_kind kind = contrast->inquiry->kinds[value.context].kind;
        struct team_phase *phase = &phases->items[phases->of_context[value.context]];
        if (!time_holds_up(kind) && kind != TIME_LOCK)
            continue;
        if (phase->sum == 0)
            array_push(&phases->list, phases->of_context[value.context]);
        phase->sum += value.cost;
        phase->of_member += value.cost;
        if (kind != TIME_LOCK)
            profile_add_cost(&phases->times, value.context, member, value.cost);
    }
    for (size_t i = 0; i < phases->list.count; i++) {
        struct team_phase *phase = &phases->items[phases->list.items[i]];
        if (phase->of_member > phase->greatest)
            *phase = (struct team_phase){phase->sum, phase->of_member, .latest = member};
        phase->of_member = 0;
    }
    return true;
}

static void compare_in_phase(struct contrast *contrast, const struct team_phases *phases,
                             uint32_t number, struct verdict verdict) {
    const struct team_phase *phase = &phases->items[number];
    double size = (double)verdict.all;
    if (verdict.seconds < REGION_SHARE * contrast->inquiry->least)
        return;
    for (size_t i = 0; i < phases->times.values.count; i++) {
        struct value value = phases->times.values.items[i];
        if (phases->of_context[value.context] == number)
            add_time(contrast, value.context, value.cost / size,
                     value.metric == phase->latest ? value.cost : 0);
    }
    verdict.may_be_serial = number == 0 && phase->latest == phases->leader;
    charge(contrast, &verdict);
}

/* Tasks and loops without a barrier make up for each other, so the phases together cannot lose
 * more than the team does. `group_size` is that of the threads that could share the work. */
static void compare_phases(struct contrast *contrast, struct team_phases *phases, double duration,
                           size_t group_size) {
    double size = (double)group_size;
    double lost = 0;
    double load = 0;
    for (size_t i = 0; i < phases->list.count; i++) {
        const struct team_phase *phase = &phases->items[phases->list.items[i]];
        lost += phase->greatest - phase->sum / size;
        load += phase->sum / size;
    }
    double scale = fmin((duration - load) / lost, 1);
    for (size_t i = 0; lost > 0 && i < phases->list.count; i++) {
        const struct team_phase *phase = &phases->items[phases->list.items[i]];
        struct verdict verdict = {scale * (phase->greatest - phase->sum / size),
                                  1 / (double)contrast->inquiry->team_count,
                                  .late = 1,
                                  .all = group_size,
                                  .rank = NO_RANK,
                                  .loss = &contrast->imbalance->threads};
        compare_in_phase(contrast, phases, phases->list.items[i], verdict);
    }
    for (size_t i = 0; i < phases->list.count; i++)
        phases->items[phases->list.items[i]] = (struct team_phase){0};
    phases->list.count = phases->times.values.count = phases->size = 0;
    phases->leader = UINT32_MAX;
}

/* How a team's leader stands to its other threads. */
enum leadership {
    LEADER_IS_PEER,
    LEADER_TAKES_TURNS, /* it works only while they do not, as before it starts them */
    THREADS_ARE_BRIEF,  /* they come and go, and a profile cannot tell which ran side by side */
};

static enum leadership leadership_in(const struct inquiry *inquiry, const struct team *team,
                                     const struct team_member *members) {
    double longest = 0;
    for (size_t i = 0; i < team->count; i++) {
        if (members[i].thread != team->leader)
            longest = fmax(longest, thread_time_total(members[i].time) * inquiry->unit);
    }
    double of_leader = thread_time_useful(team->leader_time) * inquiry->unit;
    double elapsed = inquiry->evidence->efficiency->elapsed;
    if (team->uses_openmp)
        return LEADER_IS_PEER;
    if (team->is_in_succession || (team->count > 4 && longest < 0.2 * inquiry->whole))
        return THREADS_ARE_BRIEF;
    bool is_apart = elapsed - of_leader >= 0.9 * team->greatest_of_workers * inquiry->unit;
    bool is_main = team->leader->role == THREAD_MAIN;
    return is_main && is_apart && thread_time_in_mpi(team->leader_time) == 0 ? LEADER_TAKES_TURNS
                                                                             : LEADER_IS_PEER;
}

static bool compare_threads(struct contrast *contrast, struct team_phases *phases,
                            const struct team *team, const struct team_member *members,
                            struct error *error) {
    const struct inquiry *inquiry = contrast->inquiry;
    enum leadership leadership = leadership_in(inquiry, team, members);
    if (team->size < 2 || leadership == THREADS_ARE_BRIEF)
        return true;
    for (size_t i = 0; i < team->count; i++) {
        bool leads = members[i].thread == team->leader;
        if (member_is_idle(team, &members[i]) || (leads && leadership == LEADER_TAKES_TURNS))
            continue;
        if (leads && team->uses_openmp)
            phases->leader = (uint32_t)phases->size;
        if (!add_member(contrast, phases, members[i].thread, error))
            return false;
    }
    size_t size = phases->size;
    double duration = team->uses_openmp ? team_time_outside_mpi(team) * inquiry->unit : INFINITY;
    compare_phases(contrast, phases, duration, MAX(size, 1));
    if (leadership != LEADER_TAKES_TURNS || size < 2)
        return true;
    phases->leader = 0;
    bool done = add_member(contrast, phases, team->leader, error);
    compare_phases(contrast, phases, INFINITY, size);
    return done;
}

bool imbalance_find(struct imbalance *imbalance, const struct inquiry *inquiry,
                    struct error *error) {
    size_t functions = run_function_count(inquiry->run);
    *imbalance = (struct imbalance){loss_make(inquiry), loss_make(inquiry), loss_make(inquiry), 0};
    struct contrast contrast = {inquiry, imbalance,
                                allocate(cct_size(inquiry->tree), sizeof *contrast.contexts),
                                .functions = allocate(functions, sizeof *contrast.functions)};
    struct team_phases phases = {list_regions(inquiry->run),
                                 allocate(functions, sizeof *phases.items), .leader = UINT32_MAX};
    bool done = true;
    for (size_t run = 0; done && run < inquiry->runs.count; run++) {
        const struct teams *teams = &inquiry->runs.items[run];
        done = teams->list.count < 2 || compare_ranks(&contrast, teams, error);
        for (size_t i = 0; done && i < teams->list.count; i++) {
            const struct team *team = &teams->list.items[i];
            done = compare_threads(&contrast, &phases, team, teams->members.items + team->first,
                                   error);
        }
    }
    free(contrast.contexts);
    free(contrast.functions);
    array_free(&contrast.context_list);
    array_free(&contrast.function_list);
    profile_free(&contrast.profile);
    free(phases.of_context);
    free(phases.items);
    array_free(&phases.list);
    profile_free(&phases.times);
    return done;
}

void imbalance_free(struct imbalance *imbalance) {
    loss_free(&imbalance->ranks);
    loss_free(&imbalance->threads);
    loss_free(&imbalance->serial);
}
