#include "analysis/diagnosis/inquiry.h"

static const double LEAST_SHARE = 0.1;
static const double LEAST_SECONDS = 0.1; /* of a thread; a shorter run has too few samples */

bool inquiry_is_possible(const struct evidence *evidence) {
    const struct run *run = evidence->run;
    uint32_t metric = evidence->efficiency->metric;
    if (!metric_is_thread_time(metric_costs_lead(evidence->costs)) || evidence->costs->contexts ||
        metric == NO_METRIC)
        return false;
    double total = run->totals.items[metric] * metric_seconds(run_metric(run, metric));
    return (run->has_sums ? total : evidence->efficiency->longest) >= LEAST_SECONDS;
}

bool inquiry_load(const struct inquiry *inquiry, const struct run_thread *thread,
                  struct profile *profile, struct error *error) {
    profile->values.count = 0;
    if (!spool_load_values(&inquiry->run->spool, thread->values, profile, error))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < profile->values.count; i++) {
        struct value value = profile->values.items[i];
        value.cost *= inquiry->unit;
        profile->values.items[kept] = value;
        kept += value.metric == inquiry->metric && value.cost > 0;
    }
    profile->values.count = kept;
    return true;
}

static void list_teams(struct inquiry *inquiry) {
    struct thread_sets sets;
    thread_sets_list(&sets, inquiry->run, NULL, ACROSS_THREADS);
    const struct run_thread *const *threads = sets.threads.items;
    for (size_t first = 0, end = 0; first < sets.threads.count; first = end) {
        end = thread_sets_end_of_run(&sets, first);
        struct teams teams;
        teams_list(&teams, inquiry->run, inquiry->metric, threads + first, end - first);
        if (!teams.is_one_program || teams.list.count == 0) {
            teams_free(&teams);
            continue;
        }
        array_push(&inquiry->runs, teams);
        inquiry->team_count += teams.list.count;
        for (size_t i = 0; i < teams.list.count; i++)
            inquiry->thread_count += teams.list.items[i].size;
    }
    thread_sets_free(&sets);
}

/* The share of a thread's time of some kind that its team loses. A thread that waits for an event
 * loses nothing while others work, and one that always sleeps is a watchdog. */
static void list_shares(const struct team *team, const struct team_member *member,
                        double shares[TIME_KINDS]) {
    bool leads = member->thread == team->leader;
    double share = member->is_bystander ? 0 : 1 / (double)team->size;
    if (leads && team->uses_openmp)
        share = 1;
    for (size_t kind = 0; kind < TIME_KINDS; kind++)
        shares[kind] = time_is_mpi(kind) ? leads : share;
    double waiting = member->time->of[ACTIVITY_WAITING];
    double of_others = team->useful - thread_time_useful(member->time);
    shares[TIME_EVENT] = leads && waiting > of_others ? 1 - fmax(of_others, 0) / waiting : 0;
    if (member_is_idle(team, member))
        shares[TIME_SLEEP] = 0;
}

static bool add_team(struct inquiry *inquiry, const struct team *team,
                     const struct team_member *members, struct profile *profile,
                     struct error *error) {
    const struct context_activity *activities = inquiry->run->activities.of_context.items;
    double of_teams = 1 / (double)inquiry->team_count;
    double in_region = 1 / (double)team->size;
    for (size_t i = 0; i < team->count; i++) {
        double shares[TIME_KINDS];
        list_shares(team, &members[i], shares);
        if (!inquiry_load(inquiry, members[i].thread, profile, error))
            return false;
        for (size_t at = 0; at < profile->values.count; at++) {
            struct value value = profile->values.items[at];
            enum time_kind kind = inquiry->kinds[value.context].kind;
            bool is_parallel = activities[value.context].is_in_parallel_region ||
                               activities[value.context].activity == ACTIVITY_OPENMP ||
                               inquiry->kinds[value.context].is_cut;
            double share =
                is_parallel && !time_is_mpi(kind) ? fmin(shares[kind], in_region) : shares[kind];
            inquiry->typical[value.context] += value.cost * share * of_teams;
        }
    }
    return true;
}

static bool add_teams(struct inquiry *inquiry, struct error *error) {
    struct profile profile = {0};
    bool done = true;
    inquiry->typical = allocate(cct_size(inquiry->tree), sizeof *inquiry->typical);
    for (size_t run = 0; run < inquiry->runs.count; run++) {
        const struct teams *teams = &inquiry->runs.items[run];
        for (size_t i = 0; done && i < teams->list.count; i++) {
            const struct team *team = &teams->list.items[i];
            done = add_team(inquiry, team, teams->members.items + team->first, &profile, error);
        }
    }
    profile_free(&profile);
    return done;
}

static uint32_t *list_paths(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    uint32_t *paths = allocate(cct_size(inquiry->tree), sizeof *paths);
    struct id_map firsts = {0};
    for (uint32_t context = 1; context < cct_size(inquiry->tree); context++) {
        paths[context] = paths[cct_parent(inquiry->tree, context)];
        if (own_code_frame(&run->own, context) != context)
            continue;
        uint32_t *first =
            id_map_place(&firsts, id_map_key(paths[context], run_function(run, context)));
        paths[context] = *first = *first ? *first : context;
    }
    id_map_free(&firsts);
    return paths;
}

static void set_whole(struct inquiry *inquiry) {
    const struct efficiency *efficiency = inquiry->evidence->efficiency;
    bool has_elapsed = !isnan(efficiency->elapsed);
    inquiry->whole = has_elapsed ? efficiency->elapsed : efficiency->longest;
    inquiry->whole_name = has_elapsed ? "the run" : "the CPU time";
    /* The start of MPI, much of which is sleep, must not hide the flaws of a short run. */
    double start_up = inquiry->whole - efficiency->longest + inquiry->of_kind[TIME_START_UP];
    inquiry->least = LEAST_SHARE * (inquiry->whole - fmin(start_up, START_UP_SECONDS));
    if (!inquiry->team_count) {
        inquiry->whole = inquiry->run->totals.items[inquiry->metric] * inquiry->unit;
        inquiry->whole_name = "all threads' time";
        inquiry->least = LEAST_SHARE * inquiry->whole;
    }
    inquiry->least = fmax(inquiry->least, LEAST_SECONDS / 2);
}

bool inquiry_init(struct inquiry *inquiry, const struct evidence *evidence, struct error *error) {
    const struct run *run = evidence->run;
    uint32_t metric = evidence->efficiency->metric;
    *inquiry = (struct inquiry){evidence, run, &run->dataset.tree, metric,
                                .unit = metric_seconds(run_metric(run, metric))};
    inquiry->period = run_sampling_period(run, metric);
    if (inquiry->period == 0 && evidence->costs->calls == NO_METRIC)
        inquiry->period = HPCRUN_PERIOD;
    inquiry->kinds = time_kinds_list(run);
    if (run->keeps_values && !run->has_sums)
        list_teams(inquiry);
    if (!inquiry->team_count)
        inquiry->typical = run_list_costs(run, metric, inquiry->unit);
    else if (!add_teams(inquiry, error))
        return false;
    inquiry->inclusive = cct_inclusive(inquiry->tree, inquiry->typical);
    for (uint32_t context = 1; context < cct_size(inquiry->tree); context++)
        inquiry->of_kind[inquiry->kinds[context].kind] += inquiry->typical[context];
    inquiry->paths = list_paths(inquiry);
    set_whole(inquiry);
    return true;
}

void inquiry_free(struct inquiry *inquiry) {
    for (size_t i = 0; i < inquiry->runs.count; i++)
        teams_free(&inquiry->runs.items[i]);
    array_free(&inquiry->runs);
    free(inquiry->kinds);
    free(inquiry->typical);
    free(inquiry->inclusive);
    free(inquiry->paths);
}

const char *inquiry_name(const struct inquiry *inquiry, uint32_t context) {
    const struct run *run = inquiry->run;
    return run_function_name(run, run_function(run, own_code_at(&run->own, context).frame));
}

void inquiry_add_stake(const struct inquiry *inquiry, struct buffer *text, double seconds) {
    buffer_add_seconds(text, seconds);
    buffer_printf(text, " (%.0f%% of %s)", percent_of(seconds, inquiry->whole),
                  inquiry->whole_name);
}

void inquiry_report(const struct inquiry *inquiry, struct findings *findings,
                    struct finding finding, struct buffer *text) {
    finding.text = buffer_text(text);
    finding.percent = percent_of(finding.seconds, inquiry->whole);
    if (!inquiry->team_count)
        finding.seconds = NAN;
    bool is_weightiest = true;
    for (size_t i = findings->count; finding.cause.function && i-- > 0;) {
        struct finding *other = &findings->items[i];
        if (!other->cause.function || strcmp(other->cause.function, finding.cause.function) != 0)
            continue;
        if (other->is_about_setup || other->percent >= finding.percent)
            is_weightiest = false;
        else
            *other = findings->items[--findings->count];
    }
    if (is_weightiest)
        findings_add(findings, finding);
    array_free(text);
}
