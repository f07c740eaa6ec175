#include "driver/run_loader.h"

bool loader_read_run(struct run *run, const struct run_request *request, struct error *error) {
    struct loader loader;
    struct run_request streams = *request;
    streams.paths = loader_start(&loader, request->paths);
    bool is_read = run_read(run, &streams, error);
    loader_finish(&loader);
    return is_read;
}

/* Parsing moves the operands behind the options. So --vs first becomes an operand, which keeps its
 * place among the others and is known by its address. */
void options_parse_sides(const struct command *command, int argc, char **argv,
                         struct operands sides[SIDES]) {
    static char divider[] = "";
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (strcmp(argv[i], "--vs") == 0)
            argv[i] = divider;
    }
    struct operands all = options_parse(command, argc, argv);
    sides[SIDE_A] = all;
    sides[SIDE_B] = (struct operands){0};
    for (size_t i = 0; i < all.count; i++) {
        if (all.items[i] != divider)
            continue;
        if (sides[SIDE_B].items || i == 0 || i + 1 == all.count)
            die_usage("--vs stands once, between the runs of A and those of B");
        sides[SIDE_A].count = i;
        sides[SIDE_B] = (struct operands){all.items + i + 1, all.count - i - 1};
    }
    refuse_repeated_input(sides, SIDES);
}

void refuse_repeated_input(const struct operands *lists, size_t count) {
    size_t found = 0;
    for (size_t list = 0; list < count; list++) {
        for (size_t i = 0; i < lists[list].count; i++)
            found += strcmp(lists[list].items[i], "-") == 0;
    }
    if (found > 1)
        die_usage("only one of the streams can be standard input");
}
