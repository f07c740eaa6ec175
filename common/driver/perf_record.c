#include "driver/perf_record.h"

#include "base/file.h"
#include "base/lines.h"
#include "base/message.h"
#include "base/text.h"
#include "driver/process.h"
#include "format/perf/perf.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    PIPE_SIZE = 1 << 20,
    SWITCH_COST = 5000, /* of its stack, in nanoseconds */
    NOTABLE_COST = 50000000,
    KEEPER_LINK = 3, /* the descriptor by which the keeper talks to us */
};

/* perf starts its own command only when it records, and records until that ends. So this one tells
 * us the first, and lets us decide the second. */
#define KEEPER "echo >&3; read -r line <&3"

#define SWITCHES "context-switches"

/* What to ask of perf, from the best to what every perf 4.4 and any limit on locked memory allow.
 */
static const struct attempt {
    unsigned buffer_kilobytes; /* for each CPU */
    bool is_recent;
} attempts[] = {{8192, true}, {2048, true}, {512, true}, {2048, false}, {512, false}, {128, false}};

/* For the signal handlers. */
static volatile sig_atomic_t program_pid, keeper_link = -1;

static const int passed_signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                                     SIGUSR2, SIGALRM, SIGXCPU, SIGCONT};

static void stop_recording(void) {
    shutdown(keeper_link, SHUT_WR);
}

/* A terminal sends its signals to the program too. SIGKILL may soon follow a scheduler's SIGTERM,
 * so what has been measured is saved at once. */
static void pass_signal(int number, siginfo_t *about, void *context) {
    int saved = errno;
    (void)context;
    if (about->si_code != SI_KERNEL && about->si_pid != program_pid && program_pid)
        kill(program_pid, number);
    if (number == SIGTERM)
        stop_recording();
    errno = saved;
}

static void notice_child(int number) {
    int saved = errno;
    siginfo_t about = {0};
    (void)number;
    if (waitid(P_PID, (id_t)program_pid, &about, WEXITED | WNOHANG | WNOWAIT) == 0 && about.si_pid)
        stop_recording();
    errno = saved;
}

static void follow_signals(void) {
    struct sigaction action = {.sa_sigaction = pass_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < LENGTH(passed_signals); i++)
        sigaction(passed_signals[i], &action, NULL);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = notice_child, .sa_flags = SA_RESTART},
              NULL);
}

static bool receive(int link, void *into, size_t size) {
    ssize_t got;
    while ((got = read(link, into, size)) < 0 && errno == EINTR)
        continue;
    return got == (ssize_t)size;
}

/* The child runs the program once a byte comes, and answers only if it cannot. */
static pid_t fork_program(char *const *words, int *link) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    pid_t pid = fork();
    if (pid == 0) {
        char go;
        close(ends[0]);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (receive(ends[1], &go, 1)) {
            execvp(words[0], words);
            send(ends[1], &errno, sizeof errno, MSG_NOSIGNAL);
        }
        _exit(EXIT_NOT_RECORDED);
    }
    close(ends[1]);
    *link = ends[0];
    return pid;
}

/* Gives errno, or 0 if a program may count its own context switches. */
static int try_event(bool includes_kernel) {
    struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                    .size = PERF_ATTR_SIZE_VER0,
                                    .config = PERF_COUNT_SW_CONTEXT_SWITCHES,
                                    .disabled = 1,
                                    .exclude_kernel = !includes_kernel};
    long descriptor = syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);
    return descriptor < 0 ? errno : close((int)descriptor);
}

static void add_words(struct string_list *words, const char *const *more) {
    for (; *more; more++)
        string_list_add(words, *more);
}

/* A switch happens in the kernel, so its stack is only for those who may sample there. Newer
 * kernels refuse all others a call graph unless they ask for none of the kernel's frames. */
static void list_perf_words(const struct perf_record_request *request, pid_t program,
                            struct attempt attempt, struct string_list *words) {
    add_words(words, (const char *const[]){"perf", "record", "--output=-", "--no-buildid-cache",
                                           "--switch-events", "--clockid=monotonic", NULL});
    array_push(words, format_string("--mmap-pages=%uK", attempt.buffer_kilobytes));
    if (attempt.is_recent)
        add_words(words, (const char *const[]){"--buildid-mmap", "--no-bpf-event", NULL});
    array_push(words, format_string("--call-graph=dwarf,%u", request->stack_size / 8 * 8));
    array_push(words, format_string("--freq=%u", request->frequency));
    array_push(words, format_string("--pid=%d", (int)program));
    for (size_t i = 0; i < MAX(request->events.count, 1); i++)
        array_push(words,
                   format_string("--event=%s",
                                 request->events.count ? request->events.items[i] : "cpu-clock"));
    if (try_event(true) == 0)
        string_list_add(words, "--event=context-switches/period=1,name=" SWITCHES "/");
    else if (attempt.is_recent)
        string_list_add(words, "--user-callchains");
    add_words(words, (const char *const[]){"--", "/bin/sh", "-c", KEEPER, NULL});
    array_push(words, NULL);
}

/* In a session of its own, perf gets none of the signals that are meant for the program. */
static _Noreturn void become_perf(char *const *words, int output, int remarks, int link) {
    int own[] = {open("/dev/null", O_RDONLY | O_CLOEXEC), output, remarks, [KEEPER_LINK] = link};
    for (size_t i = 0; i < LENGTH(own); i++)
        own[i] = fcntl(own[i], F_DUPFD_CLOEXEC, (int)LENGTH(own));
    for (size_t i = 0; i < LENGTH(own); i++)
        dup2(own[i], (int)i);
    setsid();
    setenv("PERF_CONFIG", "/dev/null", 1);
    execvp(words[0], words);
    _exit(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

/* perf writes its header before it starts the keeper, and may fill the pipe with it. */
static bool await_keeper(struct perf_run *run, int link) {
    struct pollfd watched[] = {{link, POLLIN, 0}, {run->recording, POLLIN, 0}};
    while (!watched[0].revents) {
        if (poll(watched, LENGTH(watched), -1) < 0 && errno != EINTR)
            return false;
        if (!watched[1].revents)
            continue;
        ssize_t size = read(run->recording, buffer_claim(&run->start, PIPE_SIZE), PIPE_SIZE);
        run->start.count -= PIPE_SIZE - (size_t)MAX(size, 0);
        if (size == 0)
            return false;
    }
    char line;
    return receive(link, &line, 1);
}

/* Gives -1 if perf records, or else its wait status. */
static int try_perf(struct perf_run *run, const struct perf_record_request *request,
                    struct attempt attempt) {
    struct string_list words = {0};
    int output[2];
    int link[2];
    if (ftruncate(run->remarks, 0) != 0 || lseek(run->remarks, 0, SEEK_SET) != 0 ||
        pipe2(output, O_CLOEXEC) != 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link) != 0)
        return W_EXITCODE(EXIT_CANNOT_RUN, 0);
    fcntl(output[0], F_SETPIPE_SZ, PIPE_SIZE);
    list_perf_words(request, run->program, attempt, &words);
    run->perf = fork();
    if (run->perf == 0)
        become_perf(words.items, output[1], run->remarks, link[1]);
    string_list_free(&words);
    close(output[1]);
    close(link[1]);
    run->recording = output[0];
    run->start.count = 0;
    if (run->perf > 0 && await_keeper(run, link[0])) {
        keeper_link = link[0];
        return -1;
    }
    close(output[0]);
    close(link[0]);
    return run->perf > 0 ? process_wait(run->perf) : W_EXITCODE(EXIT_CANNOT_RUN, 0);
}

/* The start of what perf said, on one line. */
static void explain_failure(const struct perf_run *run, struct error *error) {
    enum {
        MOST_LINES = 4
    };
    struct buffer remarks = {0};
    struct buffer text = {0};
    lseek(run->remarks, 0, SEEK_SET);
    file_read_descriptor(run->remarks, &remarks);
    struct lines lines = lines_over(buffer_bytes(&remarks));
    struct bytes line;
    for (size_t i = 0; i < MOST_LINES && lines_next(&lines, &line); i++) {
        if (bytes_start_with(line, "Usage:"))
            break;
        buffer_printf(&text, " %.*s", (int)line.size, line.data);
    }
    error_set(error, "perf cannot record:%s",
              text.count ? buffer_text(&text) : " it gave no cause");
    array_free(&text);
    array_free(&remarks);
}

/* Switches come in bursts, as in MPI_Init, so their stacks need more room than a clock's. But each
 * rank's perf locks a buffer for every CPU of the node, and there may be a rank on every CPU. */
static uint64_t most_buffer_kilobytes(void) {
    const uint64_t share_of_memory = 32, least = 512, for_a_clock = 2048;
    uint64_t cpus = (uint64_t)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * ((uint64_t)getpagesize() / 1024);
    uint64_t most = MAX(memory / share_of_memory / (cpus * cpus), least);
    return try_event(true) == 0 ? most : MIN(most, for_a_clock);
}

static bool start_perf(struct perf_run *run, const struct perf_record_request *request,
                       struct error *error) {
    int cause = try_event(false);
    if (cause == EACCES || cause == EPERM)
        return fail(error, "this system forbids perf; ask for sysctl kernel.perf_event_paranoid=2, "
                           "and in a container for --cap-add PERFMON");
    FILE *remarks = tmpfile();
    if (!remarks || (run->remarks = fcntl(fileno(remarks), F_DUPFD_CLOEXEC, 0)) < 0)
        return fail_errno(error, "cannot make a temporary file");
    fclose(remarks);
    uint64_t most = most_buffer_kilobytes();
    for (size_t i = 0; i < LENGTH(attempts); i++) {
        if (attempts[i].buffer_kilobytes > most)
            continue;
        int status = try_perf(run, request, attempts[i]);
        if (status < 0)
            return true;
        if (status == W_EXITCODE(EXIT_NOT_FOUND, 0))
            return fail(error, "perf is not in PATH; install the package linux-perf (Debian), "
                               "linux-tools (Ubuntu) or perf (Red Hat, SUSE)");
    }
    explain_failure(run, error);
    return false;
}

static uint64_t time_on(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

int perf_run_start(struct perf_run *run, const struct perf_record_request *request,
                   struct error *error) {
    int link = -1;
    *run = (struct perf_run){.program = fork_program(request->program, &link)};
    signal(SIGCHLD, SIG_DFL);
    if (run->program < 0) {
        error_set_errno(error, "cannot start a process");
        return EXIT_NOT_RECORDED;
    }
    int cause = 0;
    bool is_recording = start_perf(run, request, error);
    if (is_recording) {
        program_pid = run->program;
        follow_signals();
        run->clock_offset = time_on(CLOCK_REALTIME) - time_on(CLOCK_MONOTONIC);
        send(link, "", 1, MSG_NOSIGNAL);
        receive(link, &cause, sizeof cause);
    }
    close(link);
    if (is_recording && !cause)
        return EXIT_SUCCESS;
    process_wait(run->program);
    if (!is_recording)
        return EXIT_NOT_RECORDED;
    stop_recording();
    close(run->recording);
    process_wait(run->perf);
    error_set(error, "%s: %s", request->program[0], strerror(cause));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static void warn_of_switches(struct decoded *decoded) {
    for (size_t i = 0; i < decoded->profile_count; i++) {
        const struct profile *profile = &decoded->profiles.items[i];
        for (size_t j = 0; j < profile->samplings.count; j++) {
            const struct sampling *sampling = &profile->samplings.items[j];
            uint64_t cost = sampling->samples * SWITCH_COST;
            if (strcmp(metrics_get(&decoded->metrics, sampling->metric)->name, SWITCHES) == 0 &&
                cost > NOTABLE_COST && cost > (profile->span.end - profile->span.start) / 10)
                decoded_warn(decoded, "a thread left the CPU so often that recording each stack "
                                      "has slowed it by a tenth or more");
        }
    }
}

bool perf_run_read(struct perf_run *run, struct decoded *decoded, struct error *error) {
    struct path_rules rules = {0};
    struct perf_input input = {.descriptor = run->recording,
                               .start = buffer_bytes(&run->start),
                               .rules = &rules,
                               .clock_offset = run->clock_offset,
                               .starts_at_exec = true,
                               .may_be_empty = true};
    bool done = perf_recording_decode(decoded, &input, error);
    stop_recording();
    close(run->recording);
    array_free(&run->start);
    /* When all goes well it ends as its keeper does, or by the SIGTERM that it sent to that. */
    int status = process_wait(run->perf);
    if (done && (WIFSIGNALED(status) ? WTERMSIG(status) != SIGTERM : WEXITSTATUS(status) > 1))
        decoded_warn(decoded, "perf ended before the program, so the end of the run is missing");
    warn_of_switches(decoded);
    return done;
}

int perf_run_wait(const struct perf_run *run) {
    int status = process_wait(run->program);
    program_pid = 0;
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* ours would replace the program's */
    prctl(PR_SET_DUMPABLE, 0);
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}
