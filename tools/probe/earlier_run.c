#include "earlier_run.h"

#include "settings.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* Jobs that no launcher has named. */
enum {
    JOB_OF_LONE_PROCESS = 1,
    JOB_OF_UNNAMED_RANKS = 2
};

struct directory_sweep {
    struct tau_place place;
    struct run_stamp own;
    uint64_t replaced_family;  /* the one that had this place before, or 0 */
    int64_t file_system_start; /* this run's start by the file system's clock; 0 until needed */
    bool spares_unnamed_ranks, takes_no_short_cut;
    bool has_met_own_job, has_spared;
};

uint64_t run_job_id(bool is_placed) {
    if (settings.launch.job)
        return settings.launch.job;
    return is_placed || settings.launch.has_rank ? JOB_OF_UNNAMED_RANKS : JOB_OF_LONE_PROCESS;
}

static int64_t microseconds_of_change(const struct stat *status) {
    return status->st_mtim.tv_sec * 1000000 + status->st_mtim.tv_nsec / 1000;
}

/* A new file shows what time the file system has. Returns -1 if there can be none. */
static int64_t start_by_file_system(void) {
    char path[PATH_MAX];
    int descriptor = file_create_temporary(settings.directory, path);
    if (descriptor < 0)
        return -1;
    struct stat status;
    bool has_time = fstat(descriptor, &status) == 0;
    int64_t age = (int64_t)(clock_nanoseconds(CLOCK_REALTIME) / 1000 - settings.run_start);
    close(descriptor);
    unlink(path);
    return has_time ? microseconds_of_change(&status) - age : -1;
}

/* What was written since this run started belongs to one that goes on beside it. The stamp may be
 * from a host whose clock is ahead of ours, so the file system is asked as well. */
static bool predates_run(struct directory_sweep *sweep, const char *path, struct run_stamp stamp) {
    if (stamp.written < settings.run_start)
        return true;
    if (!sweep->file_system_start)
        sweep->file_system_start = start_by_file_system();
    struct stat status;
    return stat(path, &status) == 0 && microseconds_of_change(&status) < sweep->file_system_start;
}

/* Contexts that programs have chosen are like ranks: each is replaced only by its like. */
static bool is_same_rank(const struct directory_sweep *sweep, struct tau_place place,
                         struct run_stamp stamp) {
    bool are_automatic = !sweep->own.is_context_chosen && !stamp.is_context_chosen;
    return place.node == sweep->place.node &&
           (are_automatic || place.context == sweep->place.context);
}

/* A job may run a program twice, as a batch script does. Then each rank replaces its own files. */
static bool is_earlier(struct directory_sweep *sweep, const char *path, struct tau_place place,
                       struct run_stamp stamp) {
    if (stamp.family == sweep->own.family)
        return false;
    if (stamp.job != sweep->own.job)
        return predates_run(sweep, path, stamp);
    /* Ranks of a launcher are one family if the launcher itself was measured. */
    bool is_relative = !settings.launch.job && stamp.family == sweep->replaced_family;
    return (is_relative || is_same_rank(sweep, place, stamp)) && stamp.written < settings.run_start;
}

/* Locks do not reach across hosts on every file system, so another rank may have put its new file
 * there since the stamp was read. Only a file that has been moved aside can be checked for good. */
static void remove_if_unchanged(const char *path, struct run_stamp stamp) {
    char aside[PATH_MAX];
    if (!file_name_temporary(settings.directory, aside) || rename(path, aside) != 0)
        return;
    struct run_stamp moved;
    bool is_same = tau_read_stamp(aside, &moved) && moved.written == stamp.written;
    if (is_same || link(aside, path) == 0 || errno == EEXIST)
        unlink(aside);
    else
        rename(aside, path);
}

static uint64_t earlier_family_at(const struct directory_sweep *sweep, int64_t context) {
    struct tau_place place = {sweep->place.node, context};
    char marker[TAU_PATH_SIZE];
    char profile[TAU_PATH_SIZE];
    tau_marker_path(place, marker);
    tau_profile_path(place, 0, profile);
    struct run_stamp stamp;
    bool is_replaced = (tau_read_stamp(marker, &stamp) || tau_read_stamp(profile, &stamp)) &&
                       stamp.family != sweep->own.family && stamp.written < settings.run_start &&
                       is_same_rank(sweep, place, stamp);
    return is_replaced ? stamp.family : 0;
}

/* A family's contexts start at 0, or at 1 if only children have written. */
static uint64_t find_replaced_family(const struct directory_sweep *sweep) {
    if (sweep->own.is_context_chosen)
        return earlier_family_at(sweep, sweep->place.context);
    uint64_t family = earlier_family_at(sweep, 0);
    return family ? family : earlier_family_at(sweep, 1);
}

/* Every process sweeps before it writes. So a file of this family shows that nothing is left to do,
 * and one of this job that no other job's files are. Returns whether the sweep must go on. */
static bool sweep_file(struct directory_sweep *sweep, const char *name) {
    struct tau_place place;
    if (!tau_parse_name(name, &place))
        return true;
    bool may_be_relative = !settings.launch.job && sweep->replaced_family;
    if (sweep->has_met_own_job && place.node != sweep->place.node && !may_be_relative &&
        !sweep->takes_no_short_cut)
        return true;
    char path[PATH_MAX + NAME_MAX + 1];
    snprintf(path, sizeof path, "%s/%s", settings.directory, name);
    struct run_stamp stamp;
    if (!tau_read_stamp(path, &stamp))
        return true;
    if (sweep->spares_unnamed_ranks && stamp.job == JOB_OF_UNNAMED_RANKS &&
        stamp.family != sweep->own.family) {
        sweep->has_spared = true;
        return true;
    }
    if (is_earlier(sweep, path, place, stamp)) {
        remove_if_unchanged(path, stamp);
        return true;
    }
    bool is_own_job = stamp.job == sweep->own.job;
    sweep->has_met_own_job |= is_own_job;
    bool shows_end = stamp.family == sweep->own.family || (is_own_job && settings.launch.job);
    return !shows_end || sweep->replaced_family || sweep->takes_no_short_cut;
}

/* The event table has no stamp. It is of an earlier run if no profile is left to go with it. */
static void remove_event_table(void) {
    char path[TAU_PATH_SIZE];
    tau_event_table_path(path);
    if (tau_is_own_event_table(path))
        unlink(path);
}

bool earlier_run_remove(struct tau_place place, struct run_stamp own, bool may_be_placed) {
    static bool has_spared;
    bool is_lone = own.job == JOB_OF_LONE_PROCESS;
    struct directory_sweep sweep = {.place = place,
                                    .own = own,
                                    .spares_unnamed_ranks = is_lone && may_be_placed,
                                    .takes_no_short_cut = has_spared};
    sweep.replaced_family = find_replaced_family(&sweep);
    DIR *listing = opendir(settings.directory);
    if (!listing)
        return true;
    const struct dirent *entry = readdir(listing);
    while (entry && sweep_file(&sweep, entry->d_name))
        entry = readdir(listing);
    if (!entry && !sweep.has_met_own_job)
        remove_event_table();
    closedir(listing);
    has_spared = sweep.has_spared;
    return !has_spared;
}
