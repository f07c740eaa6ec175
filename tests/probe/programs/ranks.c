/* Makes ten calls of step. Each argument first does one thing: node=N and context=N set these,
 * thread runs a thread, children=N forks one after the other, and nodes=N forks as many ranks. */
#include "common.h"

#include <hpcprobe.h>
#include <sys/wait.h>
#include <unistd.h>

static void step(void) {
}

static void *helper(void *unused) {
    return unused;
}

UNSEEN static int value_of(const char *argument, const char *key) {
    size_t size = strlen(key);
    return strncmp(argument, key, size) == 0 ? (int)strtol(argument + size, NULL, 10) : -1;
}

UNSEEN static void run_child(int node) {
    if (fork() == 0) {
        hpcprobe_set_node(node);
        step();
        exit(0);
    }
    wait(NULL);
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        hpcprobe_set_node(value_of(argv[i], "node="));
        hpcprobe_set_context(value_of(argv[i], "context="));
        if (strcmp(argv[i], "thread") == 0)
            pthread_join(start_thread(helper), NULL);
        for (int left = value_of(argv[i], "children="); left > 0; left--)
            run_child(-1);
        for (int node = value_of(argv[i], "nodes="); node > 0; node--)
            run_child(node);
    }
    for (int i = 0; i < 10; i++)
        step();
    return 0;
}
