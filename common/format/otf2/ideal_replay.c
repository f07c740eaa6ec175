/* A rank is replayed until it needs an operation that another has not posted. That one is then
 * replayed as far as this operation, so that each is visited about once. */
#include "format/otf2/ideal_replay.h"

#include "format/otf2/mpi_matching.h"

struct replayed_rank {
    uint32_t next_operation, next_completion;
    uint32_t record;         /* that it has reached */
    uint64_t useful, waited; /* until there; its time in the replay is their sum */
    bool is_running;         /* it is on the stack */
};

struct replayed_collective {
    uint32_t next_member; /* that has not been seen to enter */
    uint64_t latest;
};

struct replay_goal {
    uint32_t location, operation; /* to be posted; the end of its operations for all */
};

struct ideal_replay {
    struct event_trace *trace;
    bool *is_mpi;                /* by context */
    struct replayed_rank *ranks; /* by location */
    struct replayed_collective *collectives;
    ARRAY(struct replay_goal) stack;
};

static bool *list_mpi_contexts(const struct cct *tree) {
    bool *is_mpi = allocate(cct_size(tree), sizeof *is_mpi);
    for (uint32_t context = 1; context < cct_size(tree); context++)
        is_mpi[context] =
            is_mpi[cct_parent(tree, context)] || cct_scope(tree, context)->region == REGION_MPI;
    return is_mpi;
}

/* Takes the rank on to a record, and returns its time there. */
static inline uint64_t reach(struct ideal_replay *replay, uint32_t position, uint32_t record) {
    const struct trace_location *location = &replay->trace->locations.items[position];
    const struct trace_record *records = location_records(location);
    struct replayed_rank *rank = &replay->ranks[position];
    for (; rank->record < MIN(record, location->finished); rank->record++) {
        if (!replay->is_mpi[location_context(location, rank->record)])
            rank->useful += records[rank->record + 1].time - records[rank->record].time;
    }
    return rank->useful + rank->waited;
}

static void set_goal(struct ideal_replay *replay, uint32_t location, uint32_t operation) {
    replay->ranks[location].is_running = true;
    array_push(&replay->stack, (struct replay_goal){location, operation});
}

/* Raises *time to when the operation was posted, or else makes that the next goal. Only a wrong
 * match can make a rank need itself, and that need is dropped. */
static bool await_posting(struct ideal_replay *replay, const struct mpi_operation *operation,
                          uint64_t *time) {
    const struct replayed_rank *rank = &replay->ranks[operation->location];
    uint32_t position = (uint32_t)(operation - replay->trace->operations.items);
    if (rank->next_operation > position) {
        *time = MAX(*time, operation->replayed);
    } else if (!rank->is_running) {
        set_goal(replay, operation->location, position);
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

/* Completes what comes before the rank's next posting. False if that needs another goal. */
static bool complete_earlier(struct ideal_replay *replay, uint32_t position) {
    const struct event_trace *trace = replay->trace;
    const struct trace_location *location = &trace->locations.items[position];
    struct replayed_rank *rank = &replay->ranks[position];
    uint32_t next_posting = rank->next_operation < location->operations.end
                                ? trace->operations.items[rank->next_operation].posted
                                : NO_POSITION;
    for (; rank->next_completion < location->completions.end; rank->next_completion++) {
        const struct mpi_operation *operation = completed_operation(trace, rank->next_completion);
        if (trace->completions.items[rank->next_completion] >= rank->next_operation ||
            operation->completed.out > next_posting)
            break;
        uint64_t now = reach(replay, position, operation->completed.in);
        uint64_t time = now;
        if (!complete(replay, operation, &time))
            return false;
        rank->waited += time - now;
    }
    return true;
}

/* Goes on until the last goal is reached, or needs another. */
static void pursue_goal(struct ideal_replay *replay) {
    struct event_trace *trace = replay->trace;
    struct replay_goal goal = array_last(&replay->stack);
    struct replayed_rank *rank = &replay->ranks[goal.location];
    while (rank->next_operation <= goal.operation) {
        if (!complete_earlier(replay, goal.location))
            return;
        if (rank->next_operation == trace->locations.items[goal.location].operations.end)
            break;
        struct mpi_operation *operation = &trace->operations.items[rank->next_operation++];
        operation->replayed = reach(replay, goal.location, operation->posted);
    }
    rank->is_running = false;
    replay->stack.count--;
}

static bool can_be_replayed(const struct event_trace *trace) {
    bool has_rank = false;
    for (size_t i = 0; i < trace->locations.count; i++) {
        const struct trace_location *location = &trace->locations.items[i];
        if (location->operations.first < location->operations.end && !location_is_rank(location))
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

bool replay_ideally(struct event_trace *trace, double figures[REPLAY_FIGURES]) {
    if (!can_be_replayed(trace))
        return false;
    struct ideal_replay replay = {trace, list_mpi_contexts(trace->intervals.tree),
                                  allocate(trace->locations.count, sizeof *replay.ranks),
                                  .collectives =
                                      allocate(trace->instances.count, sizeof *replay.collectives)};
    for (size_t i = 0; i < trace->instances.count; i++)
        replay.collectives[i].next_member = trace->instances.items[i].first;
    const struct trace_location *locations = trace->locations.items;
    for (uint32_t i = 0; i < trace->locations.count; i++)
        replay.ranks[i] =
            (struct replayed_rank){locations[i].operations.first, locations[i].completions.first,
                                   .record = locations[i].started};
    for (uint32_t i = 0; i < trace->locations.count; i++) {
        if (!location_is_rank(&locations[i]))
            continue;
        set_goal(&replay, i, locations[i].operations.end);
        while (replay.stack.count)
            pursue_goal(&replay);
        reach(&replay, i, locations[i].finished);
    }
    sum_up(&replay, figures);
    free(replay.is_mpi);
    free(replay.ranks);
    free(replay.collectives);
    array_free(&replay.stack);
    return true;
}
