/* Starts other programs and waits for them, so that a signal to this process ends them too. */
#ifndef DRIVER_PROCESS_H
#define DRIVER_PROCESS_H

#include "base/error.h"
#include "base/string_list.h"

#include <sys/types.h>

/* The descriptors that become a child's standard input, output and error. */
struct process_files {
    int input, output, errors;
};

/* The absolute path of one of our commands: they lie beside this one, wherever the installation has
 * been moved. The caller frees it. */
char *process_tool_path(const char *name);

/* Appends the command's name, and -q or -v if this process has them. */
void process_add_tool(struct string_list *words, const char *name);

/* The first word is one of our commands, or else an absolute path. Gives 0 after an error. */
pid_t process_start(const struct string_list *words, struct process_files files,
                    struct error *error);

/* From now on HUP, INT, QUIT, PIPE and TERM only interrupt process_wait_any(). They end the process
 * once it exits, after the exit handlers that are registered later have cleaned up. */
void process_hold_signals(void);

/* Gives the next child to end, or 0 if a signal came first. Holds the signals. */
pid_t process_wait_any(int *wait_status);

/* Starts a child and waits for it. Gives its wait status, or -1 after a message, or after a
 * signal, which ends all descendants of this process. */
int process_run(const struct string_list *words, struct process_files files);

/* Each gives the wait status. The second ends the child first. */
int process_wait(pid_t pid);
int process_stop(pid_t pid);

/* The exit status by which to pass on a child's end. Our commands explain their own failures; any
 * other end but SIGPIPE gets a message here. */
int process_explain(const char *name, int wait_status);

/* Hidden directories for work in progress. They go, with all that is in them, when the process
 * exits or a catchable signal ends it. */

/* Makes one in `parent`, which is created if need be. Gives its absolute path, which lasts as long
 * as the process, or NULL. */
const char *scratch_create(const char *parent, struct error *error);

/* For a process that ends without its exit handlers. */
void scratch_remove_all(void);

#endif
