#include "profile_files.h"

#include "aggregate.h"
#include "earlier_run.h"
#include "hpcprobe.h"
#include "settings.h"
#include "tau_text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    UNSET = -1
};

/* The latest search for a free context, in memory that forked processes share: a child goes on
 * where its sibling stopped. It is only a hint. */
struct context_search {
    _Atomic int64_t node, wanted, found;
};

static struct context_search *latest_search;
static atomic_int chosen_node = UNSET, chosen_context = UNSET;
static struct tau_place asked, claimed; /* the second is the first free context for the first */
static uint64_t claimed_job;
static bool has_claim, is_swept, is_forked;
static int inherited_context;
static struct whole_file output;

int hpcprobe_set_node(int node) {
    if (node < 0)
        return -1;
    chosen_node = node;
    return 0;
}

int hpcprobe_set_context(int context) {
    if (context < 0)
        return -1;
    chosen_context = context;
    return 0;
}

void profile_files_start(void) {
    void *shared = mmap(NULL, sizeof *latest_search, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    latest_search = shared == MAP_FAILED ? NULL : shared;
}

void profile_files_after_fork(void) {
    has_claim = false;
    is_forked = true;
    inherited_context = chosen_context == UNSET ? inherited_context : chosen_context;
    chosen_context = UNSET;
}

static void remove_marker(struct tau_place place) {
    char path[TAU_PATH_SIZE];
    tau_marker_path(place, path);
    unlink(path);
}

static struct run_stamp make_stamp(void) {
    uint64_t now = clock_nanoseconds(CLOCK_REALTIME) / 1000;
    return (struct run_stamp){.written = now > settings.run_start ? now : settings.run_start,
                              .family = settings.run_start,
                              .job = run_job_id(chosen_node != UNSET || chosen_context != UNSET),
                              .is_context_chosen = chosen_context != UNSET};
}

static bool exists(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

static bool write_marker(void) {
    char path[TAU_PATH_SIZE];
    tau_marker_path(claimed, path);
    whole_file_open(&output, settings.directory, path);
    tau_write_metadata(&output, make_stamp());
    return whole_file_commit(&output);
}

static bool write_event_table(void) {
    char path[TAU_PATH_SIZE];
    tau_event_table_path(path);
    if (exists(path) && !tau_is_own_event_table(path))
        return report_failure(path, EEXIST);
    whole_file_open(&output, settings.directory, path);
    tau_write_event_table(&output);
    return whole_file_commit(&output);
}

static bool write_profile(struct recorder *recorder, uint64_t now) {
    char path[TAU_PATH_SIZE];
    tau_profile_path(claimed, recorder->id, path);
    struct snapshot snapshot = {.newest = NULL};
    bool is_done = snapshot_take(&snapshot, recorder, now) || report_failure(path, ENOMEM);
    if (is_done) {
        whole_file_open(&output, settings.directory, path);
        tau_write_profile(&output, &snapshot, make_stamp());
        if (recorder->id == 0)
            tau_write_aggregates(&output);
        is_done = whole_file_commit(&output);
    }
    if (is_done && recorder->has_fibers)
        dprintf(STDERR_FILENO,
                "hpcprobe: %s has calls but no times or call paths, since its thread switched "
                "stacks (fibers)\n",
                path);
    arena_release(&snapshot.arena);
    if (!is_done)
        unlink(path); /* an earlier state would pass for the result */
    return is_done;
}

static void make_directories(void) {
    char path[PATH_MAX];
    memcpy(path, settings.directory, sizeof path);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0777);
    }
}

/* Locks the directory against the run's other processes, where the file system can. */
static int open_directory(void) {
    if (mkdir(settings.directory, 0777) != 0 && errno == ENOENT) {
        make_directories();
        mkdir(settings.directory, 0777);
    }
    int mkdir_error = errno;
    int descriptor = open(settings.directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        report_failure(settings.directory, errno == ENOENT ? mkdir_error : errno);
    else
        flock(descriptor, LOCK_EX);
    return descriptor;
}

static bool is_users_file(struct tau_place place, uint32_t thread) {
    char path[TAU_PATH_SIZE];
    tau_profile_path(place, thread, path);
    struct run_stamp stamp;
    return exists(path) && !tau_read_stamp(path, &stamp);
}

/* A process that sets its node late has stamped its first files as those of a lone process. */
static void move_files(struct tau_place from, struct tau_place to, uint32_t thread_count,
                       uint64_t job) {
    char old_path[TAU_PATH_SIZE], new_path[TAU_PATH_SIZE];
    for (uint32_t thread = 0; thread < thread_count; thread++) {
        if (is_users_file(from, thread))
            continue;
        tau_profile_path(from, thread, old_path);
        tau_profile_path(to, thread, new_path);
        if (job != claimed_job)
            tau_change_job(old_path, job);
        if (rename(old_path, new_path) != 0 && errno != ENOENT)
            report_failure(new_path, errno);
    }
}

/* The marker first: it goes only after thread 0's profile has come. */
static bool is_taken(int node, int64_t context, uint32_t thread_count) {
    struct tau_place place = {node, context};
    char path[TAU_PATH_SIZE];
    tau_marker_path(place, path);
    for (uint32_t thread = 0; !exists(path); thread++) {
        if (thread == thread_count)
            return false;
        tau_profile_path(place, thread, path);
    }
    return true;
}

/* Contexts fill up in order, so doubling and then halving the step finds the end of the taken ones.
 */
static int64_t find_free_context(struct tau_place wanted, uint32_t thread_count) {
    struct context_search unshared = {.node = UNSET};
    struct context_search *latest = latest_search ? latest_search : &unshared;
    if (!is_taken(wanted.node, wanted.context, thread_count))
        return wanted.context;
    bool is_resumed = latest->node == wanted.node && latest->wanted == wanted.context;
    int64_t taken = is_resumed ? latest->found : wanted.context;
    int64_t step = 1;
    for (; is_taken(wanted.node, taken + step, thread_count); step *= 2)
        taken += step;
    for (step /= 2; step > 0; step /= 2) {
        if (is_taken(wanted.node, taken + step, thread_count))
            taken += step;
    }
    latest->node = wanted.node;
    latest->wanted = wanted.context;
    latest->found = taken + 1;
    return taken + 1;
}

static bool is_same_place(struct tau_place first, struct tau_place second) {
    return first.node == second.node && first.context == second.context;
}

static struct tau_place wanted_place(void) {
    struct tau_place wanted = {chosen_node, chosen_context};
    if (wanted.node == UNSET)
        wanted.node = settings.launch.rank;
    if (wanted.context == UNSET)
        wanted.context = is_forked ? inherited_context + 1LL : 0;
    return wanted;
}

static bool are_names_free(struct tau_place place, uint32_t first_thread, uint32_t thread_count) {
    for (uint32_t thread = first_thread; thread < thread_count; thread++) {
        if (is_users_file(place, thread))
            return false;
    }
    return true;
}

/* Takes the first free context from the wanted one on, and brings along what is written already. */
static bool claim(struct tau_place wanted, uint32_t thread_count, bool is_whole) {
    int directory = open_directory();
    if (directory < 0)
        return false;
    struct run_stamp stamp = make_stamp();
    is_swept = settings.launch.is_spawned || earlier_run_remove(wanted, stamp, !is_whole);
    struct tau_place former = claimed;
    asked = wanted;
    if (!has_claim || !is_same_place(wanted, former) || !are_names_free(former, 0, thread_count))
        claimed = (struct tau_place){wanted.node, find_free_context(wanted, thread_count)};
    if (has_claim) {
        move_files(former, claimed, thread_count, stamp.job);
        if (!is_same_place(former, claimed))
            remove_marker(former);
    }
    claimed_job = stamp.job;
    has_claim = write_marker();
    flock(directory, LOCK_UN); /* a child forked meanwhile would keep it */
    close(directory);
    return has_claim;
}

bool profile_files_claim(uint32_t thread_count, bool is_whole) {
    static uint32_t checked_threads;
    struct tau_place wanted = wanted_place();
    bool is_settled = has_claim && is_same_place(wanted, asked) &&
                      claimed_job == make_stamp().job && (is_swept || !is_whole) &&
                      are_names_free(claimed, checked_threads, thread_count);
    if (!is_settled && !claim(wanted, thread_count, is_whole))
        return false;
    checked_threads = thread_count;
    return true;
}

/* Hatchet takes profile.ctab for a profile and fails, so it is left out when it says nothing. */
bool profile_files_write(struct recorder *recorder, uint64_t now) {
    bool is_done = write_profile(recorder, now);
    if (recorder->id != 0)
        return is_done;
    remove_marker(claimed);
    return is_done && (!aggregates_are_used() || write_event_table());
}
