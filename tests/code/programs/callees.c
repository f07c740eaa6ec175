/* What shapes.c calls. The program is analysed, never run. */

#define OPAQUE __attribute__((noinline, used))

static volatile int state;

#define DEFINE_MARK(loops)                                                                         \
    void depth##loops(int number);                                                                 \
    OPAQUE void depth##loops(int number) {                                                         \
        state = number + (loops);                                                                  \
    }

DEFINE_MARK(0)
DEFINE_MARK(1)
DEFINE_MARK(2)
DEFINE_MARK(3)

int more(void);
int next(void);
void complain(void);
const void *fetch(const void *add, const void *negate, const void *stop);

OPAQUE int more(void) {
    return state;
}

OPAQUE int next(void) {
    return ++state;
}

OPAQUE void complain(void) {
    state = -1;
}

OPAQUE const void *fetch(const void *add, const void *negate, const void *stop) {
    if (state > 0)
        return add;
    return state ? negate : stop;
}

int main(void) {
    return 0;
}
