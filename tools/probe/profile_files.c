#include "profile_files.h"

#include "aggregate.h"
#include "hpcprobe.h"
#include "settings.h"
#include "tau_text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    NAME_SIZE = 64,
    PATH_SIZE = PATH_MAX + NAME_SIZE,
    UNSET = -1
};

struct tau_place {
    int node;
    int64_t context;
};

static atomic_int chosen_node = UNSET, chosen_context = UNSET;
static struct tau_place asked, claimed; /* the second is the first free context for the first */
static bool has_claim, is_forked;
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

void profile_files_after_fork(void) {
    has_claim = false;
    is_forked = true;
    inherited_context = chosen_context == UNSET ? inherited_context : chosen_context;
    chosen_context = UNSET;
}

/* Fills `path`, and returns the file's own name within it. */
static const char *profile_path(struct tau_place place, uint32_t thread, char path[static PATH_SIZE]) {
    snprintf(path, PATH_SIZE, "%s/profile.%d.%lld.%u", settings.directory, place.node,
             (long long)place.context, thread);
    return strrchr(path, '/') + 1;
}

/* A hidden file holds a context from its first thread's end until thread 0's profile is there. */
static const char *marker_path(struct tau_place place, char path[static PATH_SIZE]) {
    snprintf(path, PATH_SIZE, "%s/.hpcprobe.%d.%lld", settings.directory, place.node,
             (long long)place.context);
    return strrchr(path, '/') + 1;
}

static void remove_marker(struct tau_place place) {
    char path[PATH_SIZE];
    marker_path(place, path);
    unlink(path);
}

/* When a context was last used, or 0. The marker first: it goes only after the profile has come. */
static uint64_t time_of_use(struct tau_place place) {
    char marker[PATH_SIZE], profile[PATH_SIZE];
    marker_path(place, marker);
    profile_path(place, 0, profile);
    struct run_stamp stamp;
    return tau_read_stamp(marker, &stamp) || tau_read_stamp(profile, &stamp) ? stamp.written : 0;
}

static struct run_stamp make_stamp(void) {
    uint64_t now = clock_nanoseconds(CLOCK_REALTIME) / 1000;
    return (struct run_stamp){now > settings.run_start ? now : settings.run_start,
                          chosen_context != UNSET};
}

/* By listing, because a run that was killed leaves gaps among its threads. With `with_children`
 * the node's other contexts go too, unless their programs chose them. */
static void remove_earlier_run(struct tau_place place, bool with_children) {
    DIR *listing = opendir(settings.directory);
    if (!listing)
        return;
    char node[NAME_SIZE], context[NAME_SIZE], path[PATH_MAX + NAME_MAX + 1];
    snprintf(node, sizeof node, "profile.%d.", place.node);
    snprintf(context, sizeof context, "profile.%d.%lld.", place.node, (long long)place.context);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct bytes name = bytes_of_string(entry->d_name);
        if (!bytes_start_with(name, with_children ? node : context) ||
            strspn(entry->d_name + strlen(node), "0123456789.") != name.size - strlen(node))
            continue;
        struct run_stamp stamp;
        snprintf(path, sizeof path, "%s/%s", settings.directory, entry->d_name);
        if (tau_read_stamp(path, &stamp) && stamp.written < settings.run_start &&
            (bytes_start_with(name, context) || !stamp.is_context_chosen))
            unlink(path);
    }
    closedir(listing);
}

static bool write_marker(void) {
    char path[PATH_SIZE];
    whole_file_open(&output, settings.directory, marker_path(claimed, path));
    tau_write_metadata(&output, make_stamp());
    return whole_file_commit(&output);
}

static bool write_event_table(void) {
    whole_file_open(&output, settings.directory, "profile.ctab");
    tau_write_event_table(&output);
    return whole_file_commit(&output);
}

static bool write_profile(struct recorder *recorder, uint64_t now) {
    char path[PATH_SIZE];
    const char *name = profile_path(claimed, recorder->id, path);
    struct snapshot snapshot = {.newest = NULL};
    bool is_done = snapshot_take(&snapshot, recorder, now) || report_failure(path, ENOMEM);
    if (is_done) {
        whole_file_open(&output, settings.directory, name);
        tau_write_profile(&output, &snapshot, make_stamp());
        if (recorder->id == 0)
            tau_write_aggregates(&output);
        is_done = whole_file_commit(&output);
    }
    arena_release(&snapshot.arena);
    if (!is_done)
        unlink(path); /* an earlier state would pass for the result */
    return is_done;
}

/* Hatchet takes profile.ctab for a profile and fails, so it is left out when it says nothing. */
bool profile_files_write(struct recorder *recorder, uint64_t now) {
    bool is_done = write_profile(recorder, now);
    if (recorder->id != 0)
        return is_done;
    remove_marker(claimed);
    return is_done && (!aggregates_are_used() || write_event_table());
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

static void move_files(struct tau_place from, struct tau_place to, uint32_t thread_count) {
    char old_path[PATH_SIZE], new_path[PATH_SIZE];
    for (uint32_t thread = 0; thread < thread_count; thread++) {
        profile_path(from, thread, old_path);
        profile_path(to, thread, new_path);
        if (rename(old_path, new_path) != 0 && errno != ENOENT)
            report_failure(new_path, errno);
    }
}

bool profile_files_claim(uint32_t thread_count) {
    struct tau_place wanted = {chosen_node == UNSET ? settings.rank : chosen_node, chosen_context};
    bool is_automatic = wanted.context == UNSET;
    if (is_automatic)
        wanted.context = is_forked ? inherited_context + 1LL : 0;
    if (has_claim && wanted.node == asked.node && wanted.context == asked.context)
        return true;
    int directory = open_directory();
    if (directory < 0)
        return false;
    struct tau_place former = claimed;
    asked = wanted;
    for (claimed = wanted; time_of_use(claimed) >= settings.run_start; claimed.context++) {
        if (has_claim && claimed.node == former.node && claimed.context == former.context)
            break;
    }
    if (time_of_use(claimed))
        remove_earlier_run(claimed, is_automatic);
    if (has_claim) {
        move_files(former, claimed, thread_count);
        remove_marker(former);
    }
    has_claim = write_marker();
    flock(directory, LOCK_UN); /* a child forked meanwhile would keep it */
    close(directory);
    return has_claim;
}
