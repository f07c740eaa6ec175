/* Functions with known loops. Each call of depthN() lies in exactly N loops, and each function is
 * built so that compilers keep its loops: no trip count is known, and every body calls out. */

int more(void);
int next(void);
void depth0(int);
void depth1(int);
void depth2(int);
void depth3(int);
_Noreturn void abort(void);
_Noreturn void exit(int);

void nest(void) {
    depth0(0);
    do {
        depth1(0);
        do {
            depth2(0);
            do
                depth3(0);
            while (more());
            depth2(1);
        } while (more());
        depth1(1);
    } while (more());
    depth0(1);
}

/* Cases that differ in their number of calls cannot become a table of arguments. */
#define CASES(visit)                                                                               \
    case 3:                                                                                        \
        visit(3);                                                                                  \
        break;                                                                                     \
    case 4:                                                                                        \
        visit(4);                                                                                  \
        visit(next());                                                                             \
        break;                                                                                     \
    case 5:                                                                                        \
        visit(next()); /* fall through */                                                          \
    case 6:                                                                                        \
        visit(6);                                                                                  \
        next();                                                                                    \
        break;                                                                                     \
    case 7:                                                                                        \
        next();                                                                                    \
        visit(7);                                                                                  \
        break;                                                                                     \
    case 8:                                                                                        \
        visit(next() + 8);                                                                         \
        break;                                                                                     \
    case 9:                                                                                        \
        visit(next() * 9);                                                                         \
        next();                                                                                    \
        break;                                                                                     \
    case 10:                                                                                       \
        next();                                                                                    \
        next();                                                                                    \
        visit(10);                                                                                 \
        break;                                                                                     \
    case 11:                                                                                       \
        visit(next() ^ 11);                                                                        \
        next();                                                                                    \
        next();                                                                                    \
        break;                                                                                     \
    case 12:                                                                                       \
        visit(next() - 12);                                                                        \
        visit(12);                                                                                 \
        break;                                                                                     \
    case 13:                                                                                       \
        visit(13);                                                                                 \
        visit(next() | 13);                                                                        \
        break;                                                                                     \
    case 14:                                                                                       \
        visit(next() & 14);                                                                        \
        visit(1);                                                                                  \
        break;

/* If the tables of two switches were mixed up, their loops would become one. */
void switches(void) {
    switch (next()) { CASES(depth0) }
    do {
        switch (next()) {
            CASES(depth1)
        case 15:
            do {
                switch (next()) { CASES(depth2) }
                depth2(0);
            } while (more());
            depth1(15);
            break;
        case 16:
            depth0(16);
            return;
        case 17:
            abort();
        }
        depth1(0);
    } while (more());
    switch (next()) { CASES(depth0) }
    depth0(0);
}

/* Nothing but the start of the next table tells where these tables end. */
void unchecked_switch_in_loop(void) {
    do {
        switch (next()) {
            CASES(depth1)
        default:
            __builtin_unreachable();
        }
        depth1(0);
    } while (more());
}

void unchecked_switch(void) {
    switch (next()) { CASES(depth0) default : __builtin_unreachable(); }
    depth0(0);
}

void computed_goto(void) {
    static const void *const labels[] = {&&add, &&multiply, &&negate, &&stop};
    depth0(0);
    goto *labels[next()];
add:
    depth1(1);
    goto *labels[next()];
multiply:
    depth1(2);
    next();
    goto *labels[next()];
negate:
    next();
    depth1(3);
    goto *labels[next()];
stop:
    depth0(1);
}

/* Direct threading: no table is in sight of the jumps. */
const void *fetch(const void *add, const void *negate, const void *stop);

void threaded(void) {
    depth0(0);
    goto *fetch(&&add, &&negate, &&stop);
add:
    depth1(1);
    goto *fetch(&&add, &&negate, &&stop);
negate:
    next();
    depth1(2);
    goto *fetch(&&add, &&negate, &&stop);
stop:
    depth0(1);
}

void irreducible(void) {
    if (more())
        goto second;
    depth0(0);
first:
    depth1(1);
    depth1(next());
    if (more())
        goto done;
second:
    depth1(2);
    depth1(next() + 2);
    if (more())
        goto first;
done:
    depth0(1);
}

__attribute__((noinline)) static _Noreturn void give_up(int status) {
    next();
    exit(status);
}

/* What follows a call that never returns is no way on. */
void fatal_calls(void) {
    do {
        if (next() == 1) {
            depth0(1);
            exit(1);
        }
        depth1(0);
        if (next() == 2) {
            depth0(2);
            give_up(next());
        }
        depth1(1);
    } while (more());
    depth0(0);
}

__attribute__((cold)) void complain(void);

/* gcc moves the complaint to rare_path.cold, which jumps back into the loop. */
void rare_path(void) {
    do {
        depth1(0);
        if (next()) {
            complain();
            next();
        }
        depth1(1);
    } while (more());
    depth0(0);
}

void tail_call(void (*then)(void)) {
    do
        depth1(0);
    while (more());
    then();
}
