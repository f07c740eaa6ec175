#!/usr/bin/env bats
# libhpcprobe when functions, threads and processes do not simply return.

load ../lib/helpers
load ../lib/probe

setup_file() {
    build cc "$PROGRAMS/endings" endings.c -O2 -finstrument-functions
    build cc "$PROGRAMS/jumps" jumps.c -O2 -finstrument-functions
}

@test "exit from a deep frame closes the open frames, after exit handlers and destructors" {
    run -3 "$PROGRAMS/endings" exit
    deep=/main/exit_deep/exit_deep/exit_deep
    is "$(paths profile.0.0.0)" "/construct 1
/main 1
/main/exit_deep 1
/main/exit_deep/exit_deep 1
$deep 1
$deep/at_exit 1
$deep/at_exit/leaf 1
$deep/destruct 1"
    at_least "$(figure profile.0.0.0 $deep exclusive)" 20000
    adds_up profile.0.0.0
}

@test "pthread_exit closes the thread's frames, and its key destructors count" {
    "$PROGRAMS/endings" pthread_exit
    is "$(paths profile.0.0.1)" "/quitter 1
/quitter/quit 1
/release 1"
    adds_up profile.*
}

@test "a cancelled thread is written" {
    "$PROGRAMS/endings" cancel
    is "$(paths profile.0.0.1)" "/sleeper 1"
}

@test "threads that still run at exit are written, with the time of their open frames" {
    "$PROGRAMS/endings" running
    at_least "$(figure profile.0.0.1 /sleeper exclusive)" 20000
    at_least "$(figure profile.0.0.2 /spinner/leaf calls)" 1
    adds_up profile.*
}

@test "the main thread may end first" {
    without_sanitizers
    "$PROGRAMS/endings" main-first
    is "$(paths profile.0.0.0 | grep main)" "/main 1
/main/quit 1"
    is "$(paths profile.0.0.1)" "/survivor 1
/survivor/leaf 1"
}

@test "a forked child counts only its own calls, in the next context" {
    "$PROGRAMS/endings" fork
    is "$(files)" "profile.0.0.0 profile.0.1.0 profile.0.2.0"
    is "$(figure profile.0.0.0 leaf calls)" 5
    is "$(paths profile.0.2.0)" "/main 0
/main/spawn 0
/main/spawn/destruct 1
/main/spawn/leaf 1"
    adds_up profile.*
    is "$(hpc-read . | total CALLS)" $((11 + 3 + 3))
}

@test "programs that a measured program executes do not replace each other's profiles" {
    "$PROGRAMS/endings" exec
    is "$(for file in profile.*; do figure "$file" leaf calls; done | sort | paste -s)" $'1\t1\t5'
}

@test "exit in a child of vfork keeps the parent's later calls, with either library" {
    without_sanitizers
    build_static cc static endings.c -finstrument-functions
    for program in "$PROGRAMS/endings" ./static; do
        HPCPROBE_DIR=out "$program" vfork
        is "$(files out)" profile.0.0.0
        is "$(figure out/profile.0.0.0 /main/leaf calls)" 3
        adds_up out/profile.0.0.0
        rm -r out
    done
}

JUMPS="/main 1
/main/dispatch 1
/main/dispatch/jump 5
/main/dispatch/leaf 5
/main/jump_often 1
/main/jump_often/large 50
/main/jump_often/large/leaf 50
/main/jump_often/middle 100
/main/jump_often/middle/jump 100
/main/recurse 1
/main/recurse/leaf 1
/main/recurse/recurse 1
/main/recurse/recurse/recurse 1
/main/recurse/recurse/recurse/recurse 1
/main/recurse/recurse/recurse/recurse/recurse 1
/main/recurse/recurse/recurse/recurse/recurse/jump 1
/main/vary 1
/main/vary/leaf 10"

@test "calls after a longjmp have their true caller, at any optimization" {
    for flags in -O0 "-O2 -D_FORTIFY_SOURCE=2" "-O3 -fno-omit-frame-pointer" -Os; do
        # shellcheck disable=SC2086
        build cc jumps jumps.c $flags -finstrument-functions
        ./jumps longjmp
        is "$(paths profile.0.0.0)" "$JUMPS"
        adds_up profile.0.0.0
    done
}

@test "a thread with fibers keeps its calls and its whole time, and says what it lacks" {
    without_sanitizers
    build cc fibers fibers.c -O2 -finstrument-functions
    for scenario in {heap,stack}" "{returning,endless}; do
        # shellcheck disable=SC2086 # two words
        contains "$(./fibers $scenario 2>&1)" "profile.0.0.0 has calls but no times or call paths"
        is "$(paths profile.0.0.0)" ""
        is "$(rows profile.0.0.0 | grep -E '^(work|between)' | sort | xargs)" \
            "between 10 0 0 0 work 10 0 0 0"
        at_least "$(figure profile.0.0.0 '.TAU application' inclusive)" 1
        is "$(hpc-read profile.0.0.0 | total CALLS)" 24
    done
}

exceptions_unwind() {
    build "$1" objects objects.cpp -O2 -finstrument-functions
    ./objects
    is "$(paths profile.0.0.0 | sed 's/(anonymous namespace):://g' | grep -E 'middle|after')" \
        "/main/after() 10
/main/middle() 10
/main/middle()/thrower(int) 10
/main/middle()/thrower(int)/throwing 10"
    adds_up profile.0.0.0
}

@test "C++ exceptions close the frames that they pass" {
    exceptions_unwind c++
}

@test "so they do in code from clang, which calls no exit hook then" {
    without_sanitizers
    exceptions_unwind clang++
    grep -q 'after() \[{.*objects.cpp}' profile.0.0.0
    build clang jumps jumps.c -O2 -finstrument-functions
    ./jumps longjmp
    is "$(paths profile.0.0.0)" "$JUMPS"
}

@test "instrumented signal handlers are counted exactly, and disturb no other count" {
    for scenario in signals signal-stack; do
        "$PROGRAMS/jumps" $scenario >counts
        read -r calls signals <counts
        is "$(figure profile.0.0.0 leaf calls)" "$calls"
        is "$(figure profile.0.0.0 /main/endure_signals/leaf calls)" $((calls - 1))
        is "$(figure profile.0.0.0 handler calls)" "$signals"
        is "$(figure profile.0.0.0 in_handler calls)" "$signals"
        is "$(figure profile.0.0.0 /main/endure_signals/large/leaf calls)" 1
        adds_up profile.0.0.0
    done
}

@test "a handler may jump out of whatever it interrupts" {
    without_sanitizers
    for scenario in signals signal-stack; do
        output=$("$PROGRAMS/jumps" $scenario jump)
        is "$(figure profile.0.0.0 in_handler calls)" "${output#* }"
        is "$(paths profile.0.0.0 | grep -v handler | cut -d ' ' -f 1)" "/main
/main/endure_signals
/main/endure_signals/large
/main/endure_signals/large/leaf
/main/endure_signals/leaf"
        adds_up profile.0.0.0
    done
}
