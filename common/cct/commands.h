/* The standard commands that a job puts around its program. Nothing here owns memory. */
#ifndef CCT_COMMANDS_H
#define CCT_COMMANDS_H

enum command_kind {
    COMMAND_OTHER,
    COMMAND_LAUNCHER, /* of MPI ranks */
    COMMAND_WRAPPER,  /* a shell, or another command that runs one */
    COMMAND_FILTER,   /* it passes on what a pipe brings */
};

/* `name` has no directory. */
enum command_kind command_kind_of(const char *name);

#endif
