#!/usr/bin/env bats
# hpc-read: several runs that hpcrun wrote into one directory.

load ../lib/helpers
load ../lib/read

# processes "RANK PID END [START]"...: a profile for each, written at the second END. With START it
# has a trace. $program names the program of those with an odd id.
processes() {
    write_profiles <<EOF
import os
for rank, pid, end, *start in (map(int, text.split()) for text in "$(IFS=, && echo "$*")".split(",")):
    name = "${program:-app}" if pid % 2 else "app"
    path = f"m/{name}-{rank:06}-000-7f0100-{pid}-0"
    pairs = identity(name, rank) + [("process-id", str(pid))]
    for second in start:
        pairs += [("trace-min-time", f"{second}000000000"), ("trace-max-time", f"{end}000000000")]
        save(path + ".hpctrace", bytes(64))
    dense(path + ".hpcrun", Epoch([ROOT, Node(4, 2, 1, 16, [1])]), pairs=pairs)
    os.utime(path + ".hpcrun", (end, end))
EOF
}

# The ids of each run's processes.
runs() {
    hpc-read --json "$@" m | jq -sc 'map(select(.type == "profile")) | group_by(.run) | map(map(.pid | tonumber) | sort)'
    rm -r m
}

@test "ranks that come again are another run, also if it has more of them, unless --run joins them" {
    processes '0 10 5' '1 11 5' '0 20 9' '1 21 9' '2 22 9'
    is "$(runs)" "[[10,11],[20,21,22]]"
    processes '0 10 5' '1 11 5' '0 20 9' '1 21 9'
    is "$(runs --run one)" "[[10,11,20,21]]"
}

@test "traces tell the runs whatever the ids" {
    processes '0 30 5 1' '1 31 5 1' '0 20 9 6' '1 21 9 6'
    is "$(runs)" "[[30,31],[20,21]]"
}

@test "a forked process is of its parent's run" {
    processes '0 10 5' '1 11 5' '0 12 3' '1 13 3' '0 14 4' '1 15 4'
    is "$(runs)" "[[10,11,12,13,14,15]]"
    processes '0 10 5 1' '0 12 3 2' '0 14 7 4'
    is "$(runs)" "[[10,12,14]]"
    processes '0 10 2 1' '0 12 4 3'
    touch -d @5 m/*-10-0.hpcrun
    is "$(runs)" "[[10,12]]"
}

@test "a program without MPI that runs twice is two runs, and the steps of a script are one" {
    processes '0 10 5' '0 21 9'
    is "$(runs)" "[[10],[21]]"
    program=other processes '0 10 5' '0 21 9'
    is "$(runs)" "[[10,21]]"
}
