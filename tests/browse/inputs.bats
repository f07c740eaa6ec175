#!/usr/bin/env bats
# hpc-browse takes whatever hpc-report takes, and says what an input lacks.

load ../lib/helpers
load ../lib/paths
load ../lib/browse

# Presses every key in every view.
try_everything() {
    for view in 1 2 3 4 5 6; do
        press "$view" j l H Enter Tab z s b p m '>' + a G / a Enter n u u u u u
    done
    press 1 '?'
    sees "1 to 7"
    press u
}

@test "a pipe" {
    open_terminal 80 24 "hpc-load --foreign '$EXAMPLE' | hpc-filter --rank 2 | hpc-browse 2>errors"
    sees "$(hpc-load --foreign "$EXAMPLE" | hpc-filter --rank 2 | hpc-report | sed -n 1p)"
    try_everything
    quit
}

@test "a database, with its own copy of the source" {
    small_run
    hpc-emitdb -d db small
    rm a.c
    browse db
    press 4
    sees "60.000 60.0% 60.000 12> statement_12();"
    try_everything
    quit
}

@test "a database's traces make a timeline" {
    hpc-prof -q --foreign -o db "$EXAMPLE"
    WIDTH=108 browse db
    press 6
    hpc-report --timeline --bins 100 db | grep -E '^(Main|rank 3)' | plain | sees_lines
    quit
}

@test "sums alone have no ranks" {
    small_run
    hpc-summarize small | hpc-emitxml -d db
    hpc-summarize --drop-profiles small >sums
    for input in db sums; do
        browse "$input"
        press 4 p
        sees "60.000 60.0% 76.000 solve" "The input holds only sums"
        press 5
        eventually screen_lacks solve
        sees "The input holds only sums"
        try_everything
        quit
    done
}

@test "without traces the timeline says so" {
    small_run
    browse small
    press 6
    sees "a timeline needs traces"
    quit
}

@test "several runs keep their ranks apart" {
    cp -r "$EXAMPLE" first
    cp -r "$EXAMPLE" second
    hpc-load --foreign --run first first >first.cct
    hpc-load --foreign --run second second >second.cct
    browse first.cct second.cct
    sees "on 16 ranks of 2 runs"
    press 5
    rows_of --by rank first.cct second.cct | sees_lines
    press 6
    sees "run 2 rank 7"
    try_everything
    quit
}

@test "a run without samples" {
    timed_stream '0.0 T - 0' >empty
    browse -q empty
    sees "Nothing has any cost."
    press 2
    sees "Call tree: none has any cost."
    try_everything
    quit
}

@test "bad input gives hpc-report's message, and leaves the screen alone" {
    open_terminal 120 24 'hpc-browse missing'
    sees "hpc-browse: missing: cannot open: No such file" "status 1"
}
