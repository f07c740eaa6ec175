/* A rank is replayed until it needs a call that another has not reached. That one is then replayed
 * as far as this call, so that each operation is visited about once. */
#include "format/otf2/ideal_replay.h"

#include "format/otf2/mpi_matching.h"

struct replayed_rank {
    uint32_t next_call, next_completion;
    uint64_t now;    /* within the last call that it entered */
    uint64_t waited; /* so far */
    uint64_t useful; /* in all */
    bool is_running; /* it is on the stack */
};

struct replayed_collective {
    uint32_t next_member; /* that has not been seen to enter */
    uint64_t latest;
};

struct replay_goal {
    uint32_t location, call;
};

struct ideal_replay {
    const struct event_trace *trace;
    struct replayed_rank *ranks; /* by location */
    struct replayed_collective *collectives;
    uint64_t *entries; /* by call: the useful time before it and, once it is entered, the waits */
    ARRAY(struct replay_goal) stack;
};

static bool *list_mpi_contexts(const struct cct *tree) {
    bool *is_mpi = allocate(cct_size(tree), sizeof *is_mpi);
    for (uint32_t context = 1; context < cct_size(tree); context++)
        is_mpi[context] =
            is_mpi[cct_parent(tree, context)] || cct_scope(tree, context)->region == REGION_MPI;
    return is_mpi;
}

static void measure_useful_time(struct ideal_replay *replay, uint32_t position,
                                const bool *is_mpi) {
    const struct trace_location *location = &replay->trace->locations.items[position];
    const struct trace_record *records = location_records(location);
    uint64_t useful = 0;
    uint32_t record = location->started;
    for (uint32_t call = location->calls.first; call <= location->calls.end; call++) {
        bool is_end = call == location->calls.end;
        uint32_t stop = is_end ? location->finished : replay->trace->calls.items[call].in;
        for (; record < MIN(stop, location->finished); record++) {
            if (!is_mpi[location_context(location, record)])
                useful += records[record + 1].time - records[record].time;
        }
        if (!is_end)
            replay->entries[call] = useful;
    }
    replay->ranks[position] = (struct replayed_rank){location->calls.first,
                                                     location->completions.first, .useful = useful};
}

static void set_goal(struct ideal_replay *replay, uint32_t location, uint32_t call) {
    replay->ranks[location].is_running = true;
    array_push(&replay->stack, (struct replay_goal){location, call});
}

/* Raises *time to when the operation was posted, or else makes that the next goal. Only a wrong
 * match can make a rank need itself, and that need is dropped. */
static bool await_posting(struct ideal_replay *replay, const struct mpi_operation *operation,
                          uint64_t *time) {
    const struct replayed_rank *rank = &replay->ranks[operation->location];
    if (rank->next_call > operation->posted) {
        *time = MAX(*time, replay->entries[operation->posted]);
    } else if (!rank->is_running) {
        set_goal(replay, operation->location, operation->posted);
        return false;
    }
    return true;
}

/* Which member is the latest may differ from the real run. */
static bool await_members(struct ideal_replay *replay, uint32_t instance, uint64_t *time) {
    struct replayed_collective *collective = &replay->collectives[instance];
    while (collective->next_member != NO_POSITION) {
        const struct mpi_operation *member =
            &replay->trace->operations.items[collective->next_member];
        if (member_gives(&replay->trace->instances.items[instance], member) &&
            !await_posting(replay, member, &collective->latest))
            return false;
        collective->next_member = member->next;
    }
    *time = MAX(*time, collective->latest);
    return true;
}

static bool complete(struct ideal_replay *replay, const struct mpi_operation *operation,
                     uint64_t *time) {
    const struct mpi_operation *awaited = operation->kind == OPERATION_SEND
                                              ? late_receiver_of(replay->trace, operation)
                                              : operation_source(replay->trace, operation);
    if (!awaited)
        return true;
    if (operation_is_collective(operation) && operation->kind != OPERATION_ONE_TO_ALL)
        return await_members(replay, operation->link, time);
    return await_posting(replay, awaited, time);
}

/* Goes on until the last goal is reached, or needs another. */
static void pursue_goal(struct ideal_replay *replay) {
    const struct event_trace *trace = replay->trace;
    struct replay_goal goal = array_last(&replay->stack);
    const struct trace_location *location = &trace->locations.items[goal.location];
    struct replayed_rank *rank = &replay->ranks[goal.location];
    while (rank->next_call <= goal.call) {
        for (; rank->next_completion < location->completions.end; rank->next_completion++) {
            const struct mpi_operation *operation =
                completed_operation(trace, rank->next_completion);
            uint64_t time = rank->now;
            if (operation->completed >= rank->next_call)
                break;
            if (!complete(replay, operation, &time))
                return;
            rank->waited += time - rank->now;
            rank->now = time;
        }
        if (rank->next_call == location->calls.end)
            break;
        rank->now = replay->entries[rank->next_call++] += rank->waited;
    }
    rank->is_running = false;
    replay->stack.count--;
}

static bool can_be_replayed(const struct event_trace *trace) {
    bool has_rank = false;
    for (size_t i = 0; i < trace->locations.count; i++) {
        const struct trace_location *location = &trace->locations.items[i];
        if (location->calls.first < location->calls.end && !location_is_rank(location))
            return false;
        has_rank |= location_is_rank(location);
    }
    return has_rank;
}

static void sum_up(const struct ideal_replay *replay, double figures[REPLAY_FIGURES]) {
    const struct event_trace *trace = replay->trace;
    struct time_span all = {0};
    double count = 0;
    memset(figures, 0, REPLAY_FIGURES * sizeof *figures);
    for (size_t i = 0; i < trace->locations.count; i++) {
        const struct trace_location *location = &trace->locations.items[i];
        const struct replayed_rank *rank = &replay->ranks[i];
        if (!location_is_rank(location))
            continue;
        const struct trace_record *records = location_records(location);
        time_span_widen(&all, (struct time_span){records[location->started].time,
                                                 records[location->finished].time});
        double useful = (double)rank->useful;
        figures[REPLAY_IDEAL] = MAX(figures[REPLAY_IDEAL], useful + (double)rank->waited);
        figures[REPLAY_GREATEST_USEFUL] = MAX(figures[REPLAY_GREATEST_USEFUL], useful);
        figures[REPLAY_MEAN_USEFUL] += useful;
        count++;
    }
    figures[REPLAY_MEAN_USEFUL] /= count;
    figures[REPLAY_ELAPSED] = (double)(all.end - all.start);
    /* Ranks that leave MPI_Init apart, or clocks that differ slightly, can put it just above. */
    figures[REPLAY_IDEAL] = MIN(figures[REPLAY_IDEAL], figures[REPLAY_ELAPSED]);
}

bool replay_ideally(const struct event_trace *trace, double figures[REPLAY_FIGURES]) {
    if (!can_be_replayed(trace))
        return false;
    struct ideal_replay replay = {trace, allocate(trace->locations.count, sizeof *replay.ranks),
                                  allocate(trace->instances.count, sizeof *replay.collectives),
                                  .entries = allocate(trace->calls.count, sizeof *replay.entries)};
    for (size_t i = 0; i < trace->instances.count; i++)
        replay.collectives[i].next_member = trace->instances.items[i].first;
    bool *is_mpi = list_mpi_contexts(trace->intervals.tree);
    for (uint32_t i = 0; i < trace->locations.count; i++) {
        if (location_is_rank(&trace->locations.items[i]))
            measure_useful_time(&replay, i, is_mpi);
    }
    free(is_mpi);
    for (uint32_t i = 0; i < trace->locations.count; i++) {
        if (location_is_rank(&trace->locations.items[i]))
            set_goal(&replay, i, trace->locations.items[i].calls.end);
        while (replay.stack.count)
            pursue_goal(&replay);
    }
    sum_up(&replay, figures);
    free(replay.ranks);
    free(replay.collectives);
    free(replay.entries);
    array_free(&replay.stack);
    return true;
}
