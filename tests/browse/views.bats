#!/usr/bin/env bats
# The views of hpc-browse show the figures of hpc-report.

load ../lib/helpers
load ../lib/paths
load ../lib/known
load ../lib/browse

setup_file() {
    hpc-load --foreign "$EXAMPLE" >"$BATS_FILE_TMPDIR/example"
    export RUN=$BATS_FILE_TMPDIR/example
}

@test "it opens a measurement on hpc-report's summary" {
    WIDTH=100 HEIGHT=60 browse --foreign "$EXAMPLE"
    hpc-report "$RUN" | sed '/^[!]/,$d; /^$/,$d; /^Hot path:/d' | plain | sees_lines
    hpc-report -n 3 "$RUN" | grep -E '^ *[0-9]' | plain | cut -d ' ' -f 1-3 | sed -n 1,9p | sees_lines
    quit
}

@test "each flat list has hpc-report's rows, in its order" {
    WIDTH=160 browse "$RUN"
    press 4 p p
    for kind in function loop line file module; do
        press g
        # The browser leaves out the second percentage.
        sees "$(rows_of --by "$kind" -n 8 "$RUN" | cut -d ' ' -f 1-3,5 | sed -n 1p)"
        expected=$(rows_of --by "$kind" -n 8 "$RUN" | cut -d ' ' -f 1-3,5)
        is "$(screen | plain | sed -n '4,$p' | cut -d ' ' -f 1-4 | sed -n "1,$(wc -l <<<"$expected")p")" "$expected"
        press b
    done
    rows_of --by activity "$RUN" | sees_lines
    press b
    rows_of --by call -n 5 "$RUN" | sees_lines
    quit
}

@test "the tree has loops and inlined calls, and H follows hpc-report's hot path" {
    small_run
    browse small
    press 2 H
    selects "76.000 76.0% 60.000 loop at a.c:10"
    rows_of --hot-path --loops small | sees_lines
    press Right
    sees "16.000 16.0% 16.000 dot (inlined)"
    quit
}

@test "the hot path of the example ends where hpc-report's does" {
    WIDTH=160 browse "$RUN"
    press 2 H
    selects "$(rows_of --hot-path --loops --match '^main thread$' -w "$RUN" | tail -n 1 | cut -d ' ' -f 1-4)"
    quit
}

@test "callers are those of the selected function, with the line of each call" {
    small_run
    browse small
    press 4 / dot Enter 3
    sees "16.000 16.0% solve a.c:13" "4.000 4.0% setup a.c:20"
    press j Enter
    rows_of --callers dot small | sed -n 1,3p | sees_lines
    press 2
    selects "loop at a.c:10"
    quit
}

@test "callers go on to any depth" {
    timed_stream "0.0 T main/$(seq -s / -f 'f%g' 100)/leaf 1" >deep
    browse deep
    press 3 H
    selects "1.000 100% main"
    press k
    selects "f1"
    quit
}

@test "the pane has the source around the costliest line, with the cost of each" {
    small_run
    browse small
    press 4
    sees "60.000 60.0% 60.000 12> statement_12();" "0.000 16.000 13 statement_13();" "11 statement_11();"
    press j
    sees "20.000 20.0% 20.000 30> statement_30();"
    quit
}

@test "for code without lines, the pane has the line that leads there" {
    seq -f 'statement_%g();' 9 >a.c
    timed_stream '0.0 T main/:3/outer/inner 1' '0.0 T main/:7/outer/inner 5' >library
    browse library
    press 2 H
    selects inner
    sees "mostly reached from:" "5.000 7> statement_7();"
    quit
}

@test "Tab goes to the source, on from cost to cost, and from a line to the tree and back" {
    small_run
    browse small
    press 4 Tab
    selects "12 statement_12();"
    press ']' ']'
    selects "4.000 20 statement_20();"
    press Enter
    selects "19.000 19.0% 15.000 setup"
    press u
    selects "20 statement_20();"
    press / _3 Enter
    selects "30 statement_30();"
    press H
    selects "12 statement_12();"
    press u
    selects "60.000 60.0% 76.000 solve"
    quit
}

@test "a file that is missing or has changed is said to be, and keeps its costs" {
    small_run
    rm a.c
    browse small
    press 4
    sees "a.c (not found)" "60.000 60.0% 60.000 12> solve"
    quit
    echo 'int x;' >a.c
    browse small
    press 4
    sees "a.c (changed since the build)" "12> <beyond the end of the file>"
    quit
}

@test "the other pane has the selected row's cost by rank" {
    small_run
    browse small
    press 4 p
    sees "Excl. by rank: mean 30.000, max 40.000 (rank 0), min 20.000 (rank 1)" "rank 1 20.000"
    press s j
    sees "Incl. by rank: mean 38.000, max 46.000 (rank 0), min 30.000 (rank 1)"
    quit
}

@test "more ranks than fit in the pane make a chart" {
    mapfile -t ranks < <(seq 0 299 | awk '{ print $1 ".0 T main " ($1 == 201 ? 9 : 1) }')
    timed_stream "${ranks[@]}" >many
    WIDTH=80 HEIGHT=24 browse many
    press 4 p
    sees "max 9.000 (rank 201)" "rank 0 (a bar is the greatest of 4) rank 299"
    is "$(screen | grep -m 1 '^ *█$')" "$(printf '%50s█' '')"
    quit
}

@test "ranks and threads are hpc-report's, also within a function" {
    browse "$RUN"
    press 5
    rows_of --by rank "$RUN" | sees_lines
    press b
    rows_of --by thread -n 10 "$RUN" | sees_lines
    press b 4 / '^main$' Enter z 5
    rows_of --by rank --match '^main$' --sort inclusive "$RUN" | cut -d ' ' -f 1-4 | sees_lines
    quit
}

@test "the timeline is hpc-report's, at each depth and zoom" {
    known late-openmpi-c >late
    WIDTH=108 browse late
    press 6
    hpc-report --timeline --bins 100 late | grep -E '^(Main|rank 1|seconds)' | plain | sees_lines
    press '>' '>' '>'
    hpc-report --timeline --bins 100 --depth 3 late | grep -E '^(Main|rank 1)' | plain | sees_lines
    press '<' '<' '<' z
    end=$(hpc-report --timeline --json late | jq .duration)
    window=$(jq -rn "\"\($end * 3 / 8):\($end * 5 / 8)\"")
    hpc-report --timeline --bins 100 --time "$window" late | grep -E '^(Main|rank 1)' | plain | sees_lines
    press u
    sees "ranks from 0 to"
    quit
}

@test "w keeps the profile to the timeline's zoom, as hpc-filter --time does, beside the blame" {
    known late-openmpi-c >late
    end=$(hpc-report --timeline --json late | jq .duration)
    hpc-filter --time "$(jq -rn "\"\($end * 3 / 8):\($end * 5 / 8)\"")" late >window
    WIDTH=160 browse --blame late
    press 6
    sees "ranks from 0 to"
    press z
    press w p p
    sees "of FROM"
    rows_of --by function -n 2 window | cut -d ' ' -f 1-3,5 | sees_lines
    press 5
    rows_of --by rank window | cut -d ' ' -f 1-2 | sees_lines
    quit
}

@test "the timeline shows the stack under its cursor, and Enter finds that in the tree" {
    known late-openmpi-c >late
    browse late
    press 6
    sees "rank 0 at 0.976 s: 100% in compute" "3 solve late.c:7" "2 main late.c:22"
    press l l l
    sees "in MPI" "1 main thread"
    press j
    sees "rank 1 at" "in compute"
    innermost=$(screen | plain | grep -A 1 'rank 1 at' | tail -n 1 | cut -d ' ' -f 2)
    press Enter 4
    selects " $innermost "
    quit
}

@test "--blame shows who is waited for" {
    known late-openmpi-c >late
    browse --blame late
    press 4
    sees "of WAITING" "$(rows_of --blame -n 1 late | cut -d ' ' -f 1-3)"
    quit
}
