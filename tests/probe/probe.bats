#!/usr/bin/env bats
# libhpcprobe: what it counts and times.

load ../lib/helpers
load ../lib/probe

setup_file() {
    build cc "$PROGRAMS/calls" calls.c -O2 -finstrument-functions
    build cc "$PROGRAMS/regions" regions.c -O2 -Wall -Wextra -Wpedantic -Wshadow -Werror
}

# loaded_values PATH...: "name, metric, sum" for each name and metric in the stream.
loaded_values() {
    hpc-load --json "$@" | jq -rs '
        (map(select(.type == "context") | {key: (.id | tostring), value: .name}) | from_entries)
            as $names
        | map(select(.type == "value") | .name = $names[.context | tostring])
        | group_by([.name, .metric])[] | "\(.[0].name), \(.[0].metric), \(map(.value) | add)"'
}

@test "known counts, with recursion and threads, come out exactly through hpc-load" {
    "$PROGRAMS/calls" counts
    is "$(files)" "profile.0.0.0 profile.0.0.1 profile.0.0.2 profile.0.0.3"
    is "$(loaded_values . | grep CALLS)" ".TAU application, CALLS, 4
fib, CALLS, $((1973 + 3 * 177))
leaf, CALLS, 3000
main, CALLS, 1
worker, CALLS, 3"
    adds_up profile.*
}

@test "each thread has its own counts for each call path" {
    "$PROGRAMS/calls" counts
    for thread in 1 2 3; do
        is "$(paths profile.0.0.$thread | sed -n '1,4p;$p')" "/worker 1
/worker/fib 1
/worker/fib/fib 2
/worker/fib/fib/fib 4
/worker/leaf 1000"
        is "$(figure profile.0.0.$thread worker made)" 1001
    done
}

@test "recursion counts once in inclusive time, and the time is real on either clock" {
    for clock in "" monotonic; do
        start=${EPOCHREALTIME/[.,]/}
        HPCPROBE_CLOCK=$clock "$PROGRAMS/calls" nap
        at_least $((${EPOCHREALTIME/[.,]/} - start)) "$(figure profile.0.0.0 nap inclusive)"
        at_least "$(figure profile.0.0.0 nap inclusive)" 50000
        at_least "$(figure profile.0.0.0 /main/nap/nap/nap/nap/nap exclusive)" 10000
        is "$(figure profile.0.0.0 nap inclusive)" "$(figure profile.0.0.0 nap exclusive)"
        adds_up profile.0.0.0
    done
}

@test "recursion 20,000 deep is folded, with exact calls and inclusive times" {
    "$PROGRAMS/calls" deep 20000
    is "$(paths profile.0.0.0 | wc -l)" 65
    is "$(loaded_values . | grep -E '^(even|odd), CALLS')" "even, CALLS, 10001
odd, CALLS, 10000"
    is "$(figure profile.0.0.0 odd made)" 10000
    at_least "$(figure profile.0.0.0 odd inclusive)" 10000
    adds_up profile.0.0.0
}

@test "HPCPROBE_DEPTH=0 folds all recursion, and a function is still charged with its callees" {
    HPCPROBE_DEPTH=0 "$PROGRAMS/calls" deep 10
    is "$(paths profile.0.0.0)" "/main 1
/main/even 1
/main/even/odd 5
/main/even/odd/even 5
/main/even/odd/even/nap 1"
    at_least "$(figure profile.0.0.0 odd inclusive)" 10000
}

@test "HPCPROBE_CLOCK=none only counts" {
    HPCPROBE_CLOCK=none "$PROGRAMS/calls" nap
    is "$(rows profile.0.0.0 | grep ^nap)" $'nap\t5\t4\t0\t0'
}

@test "memory follows the call paths, not the calls" {
    without_sanitizers
    (ulimit -v 65536 && HPCPROBE_CLOCK=none "$PROGRAMS/calls" loop 100000000)
    is "$(figure profile.0.0.0 leaf calls)" 100000000
}

@test "thread ids are dense and have no limit" {
    (ulimit -n 64 && "$PROGRAMS/calls" threads 1100)
    is "$(files)" "$(seq -f profile.0.0.%g 0 1100 | LC_ALL=C sort | paste -s -d ' ')"
    contains "$(loaded_values .)" "leaf, CALLS, 1100"
}

@test "regions nest, end with their scope or their parent, and may have any name" {
    "$PROGRAMS/regions" regions
    is "$(paths profile.0.0.0)" '/a =\x3e "b"\x0a 1
/outer 1
/outer/jump 3
/outer/never ended 1
/outer/scope 4
/outer/scope/inner 1
/outer/step 0 1
/outer/step 0/scope 1
/outer/step 1 1
/outer/step 1/scope 1'
    line=$(grep -n 'SCOPE("inner")' "$SOURCES/regions.c" | cut -d: -f1)
    grep -F "\"inner [{$SOURCES/regions.c} {$line,1}-{$line,1}]\" 1 0 " profile.0.0.0
    adds_up profile.0.0.0
}

@test "a count-only region leaves its own time with the timed region around it" {
    "$PROGRAMS/regions" count-only
    is "$(figure profile.0.0.0 /timed/counted calls)" 2
    is "$(figure profile.0.0.0 counted exclusive)" 0
    is "$(figure profile.0.0.0 counted inclusive)" "$(figure profile.0.0.0 nap inclusive)"
    at_least "$(figure profile.0.0.0 timed exclusive)" 20000
    at_least "$(figure profile.0.0.0 nap exclusive)" 10000
    adds_up profile.0.0.0
}

@test "one path may have 50,000 children" {
    "$PROGRAMS/regions" many
    is "$(hpc-read . | total CALLS)" 50001
}

@test "any thread raises an aggregate's counters, and late events have names" {
    "$PROGRAMS/regions" aggregates
    is "$(tail -n 3 profile.0.0.0)" '2 aggregates
2 100 1 8 3 40000 19 8 "Distributed Vector" "double" "x\\y"
1 4 2 8 18 7 "Matrix" "double" "m"'
    is "$(sed -n '1,2p;19,$p' profile.ctab)" '20
0 "cond_wait"
17 "mutex_unlock"
18 "flush"
19 "late \"one\""'
    values=$(loaded_values .)
    contains "$values" 'x\y, global_ptr_read, 40000'
    contains "$values" 'x\y, late "one", 8'
    contains "$values" 'm, ELEMENTS, 4'
}

@test "ranks that number their events differently keep their own names" {
    PMI_RANK=0 "$PROGRAMS/regions" aggregates send
    PMI_RANK=1 "$PROGRAMS/regions" aggregates receive
    is "$(loaded_values . | grep -E '^m, [a-z]')" "m, receive, 7
m, send, 7"
}
