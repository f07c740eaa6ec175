#!/usr/bin/env bats
# libhpcprobe's profiles stay small when recursion branches, and their figures exact.

load ../lib/helpers
load ../lib/probe

setup_file() {
    build cc "$PROGRAMS/recursion" recursion.c -finstrument-functions
}

# callers_of FILE NAME: the calls of NAME by the function that its paths have before it.
callers_of() {
    paths "$1" | awk -F '[/ ]' -v name="$2" '$(NF - 1) == name { calls[$(NF - 2)] += $NF }
        END { for (caller in calls) print caller, calls[caller] }'
}

# calls_below FILE NAME: the calls made while NAME is on the path. It is to calls what inclusive
# time is to time.
calls_below() {
    paths "$1" | awk -v name="/$2" 'index($1, name) { calls += $2 } END { print calls }'
}

@test "two functions that call each other 19 deep give a small file with exact counts" {
    "$PROGRAMS/recursion" pair 19
    at_least 1000000 "$(wc -c <profile.0.0.0)"
    is "$(figure profile.0.0.0 first calls)" $((2 ** 18))
    is "$(figure profile.0.0.0 second calls)" $((2 ** 18 - 1))
    is "$(callers_of profile.0.0.0 leaf)" "second $((2 ** 17))"
    # All but the 19 calls of first that come straight down from main.
    is "$(calls_below profile.0.0.0 second)" $((2 ** 19 - 1 - 19 + 2 ** 17))
    is "$(hpc-read . | total CALLS)" $((2 + 2 ** 19 - 1 + 2 ** 17))
    adds_up profile.0.0.0
}

@test "eight functions that call each other in any order keep their calls" {
    "$PROGRAMS/recursion" >counts
    at_least 3000 "$(paths profile.0.0.0 | wc -l)"
    is "$(rows profile.0.0.0 | grep ^operation | sort | cut -f 2)" "$(cat counts)"
    adds_up profile.0.0.0
}

@test "HPCPROBE_DEPTH keeps every path up to that depth" {
    HPCPROBE_DEPTH=64 "$PROGRAMS/recursion" pair 11
    is "$(paths profile.0.0.0 | grep -c ' 1$')" $((1 + 2 ** 11 - 1 + 2 ** 9))
}

@test "one std::regex has the same calls folded as unfolded, in a smaller file" {
    build c++ pattern pattern.cpp -finstrument-functions
    HPCPROBE_DIR=folded ./pattern
    HPCPROBE_DIR=whole HPCPROBE_DEPTH=1000 ./pattern
    for run in folded whole; do
        grep TAU_DEFAULT $run/profile.0.0.0 | sed -E 's/( \S+){4}$//' | sort >$run.calls
    done
    grep -q _M_dfs whole.calls
    cmp folded.calls whole.calls
    at_least "$(wc -c <whole/profile.0.0.0)" $((2 * $(wc -c <folded/profile.0.0.0)))
}
