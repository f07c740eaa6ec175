/* The functions of marks.c, and one that is inlined from this file. */
int more(void);
void before_loops(void), in_outer_loop(void), in_inner_loop(void), after_loops(void);
void in_inlined_loop(void), in_inlined_call(void);
void in_case(void), in_other_case(void), before_abort(void) __attribute__((cold));
void in_first_entry(void), in_second_entry(void);

static inline __attribute__((always_inline)) void step(void) {
    in_inlined_call();
}
