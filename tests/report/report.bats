#!/usr/bin/env bats
# The figures of hpc-report.

load ../lib/helpers
load ../lib/reports

COSTS='\(.name) \(.inclusive) \(.exclusive)'

@test "every view and its statistics equal a plain walk over random trees" {
    "$ROOT/tests/lib/reports.py" check 1 2 3 4 5 6
}

@test "the default report has the total, functions, loops and the hot path" {
    report=$(overlaid serial-2024 | squeezed hpc-report)
    contains "$report" "Total 0.541916 s of CPUTIME in 1 thread (serial)"
    contains "$report" "0.231646 42.7% 0.231646 poly (inlined) kernels.h:5"
    contains "$report" "0.082691 15.3% 0.082691 serial.c:15 matmul"
    contains "$report" "Hot path"
}

@test "inlined copies join their function, and recursion counts once" {
    stream_of '0.0 t main/f 1' '0.0 t main/f/g/f 2' '0.0 t main/:3/+f 4' >run
    is "$(rows "$COSTS" hpc-report --by function run)" "f 7 7, main 7 0, g 2 0"
}

@test "functions of one name in two modules stay apart, without hpcstruct's suffix" {
    stream_of '0.0 t a 2' '0.0 t b 1' |
        edited 'if .kind then .module = "/lib/\(.name).so" | .name = "f [\(.name).so]" else . end' >run
    is "$(rows '\(.name) \(.module)' hpc-report --by function run)" "f /lib/a.so, f /lib/b.so"
}

@test "a loop's exclusive cost leaves out inner loops and inlined functions" {
    stream_of '0.0 t f/@1/:1 1' '0.0 t f/@1/@2/:2 2' '0.0 t f/@1/:3/+g 4' >run
    is "$(rows '\(.line) \(.inclusive) \(.exclusive)' hpc-report --by loop run)" "2 2 2, 1 7 1"
}

@test "a line that lies in several functions says so" {
    stream_of '0.0 t f/:1 1' '0.0 t g/:1 2' >run
    is "$(rows "$COSTS" hpc-report --by line run)" "f and others 3 3"
}

@test "cost on any context is in every table that should add up" {
    stream_of '0.0 t - 1' '0.0 t f 2' '0.0 t f/@1 4' '0.0 t f/@1/:2 8' '0.0 t :9 16' >run
    for view in function line file module rank thread; do
        is "$view $(hpc-report --by $view --json run | jq '[.rows[].exclusive] | add')" "$view 31"
    done
    is "$(hpc-report --tree --json run | jq '[.rows[].exclusive] | add')" 31
    is "$(rows "$COSTS" hpc-report --by function run)" "<no function> 17 17, f 14 14"
}

@test "a group holds its nested groups and the code inlined into its functions" {
    stream_of '0.0 t main 1' '0.0 t main/a 2' '0.0 t main/a/b/a/b 4' '0.0 t main/b/:1/+c 8' |
        edited '.group = {a: "solver", b: "solver/setup"}[.name // ""] | del(.group | nulls)' >run
    is "$(rows "$COSTS" hpc-report --by group run)" \
        "solver 14 14, solver/setup 12 12, <no group> 15 1"
}

@test "the hot path joins callees by name, and ends where a function's own cost is greater" {
    stream_of '0.0 t main/:1/f/g 3' '0.0 t main/:2/f 4' '0.0 t main/:3/h 5' >run
    is "$(rows '\(.name) \(.inclusive)' hpc-report --hot-path run)" "main 12, f 7"
}

@test "the first screen's hot path ends where it has frayed" {
    stream_of '0.0 t main/a/x 6' '0.0 t main/a/y 5' '0.0 t main/a/z 5' '0.0 t main/a 2' \
        '0.0 t main/'{b,c,d,e,f}' 17' >run
    is "$(hpc-report --json run | jq -r '[.hot_path[].name] | join(" ")')" "main a"
}

@test "the hot path skips the C library's way to main" {
    stream_of '0.0 t start/_start/__libc_start_main/__libc_start_call_main/main/f 3' >run
    is "$(rows '\(.name)' hpc-report --hot-path run)" "start, main, f"
}

@test "a hot path that must be short keeps its end and the frames that lose cost" {
    stream_of '0.0 t main/a/b/c/d 9' '0.0 t main/a/b/e 5' >run
    is "$(rows '\(.name)' hpc-report --hot-path -n 2 run)" "b, d"
    contains "$(hpc-report -n 2 run)" "Hot path, abridged"
}

@test "the main thread and the other threads have a hot path each" {
    overlaid mpi-2024 >run
    path=$(rows '\(.name)' hpc-report --hot-path run)
    is "$path" "main thread, main, relax"
    stream_of '0.0 t M/main 2' '0.1 t T/work 9' |
        edited 'if .parent == 0 then {type, id, parent, kind: "entry",
            name: {M: "main thread", T: "application thread"}[.name]} else . end' >run
    is "$(rows '\(.name)' hpc-report --hot-path run)" "main thread, main, application thread, work"
}

@test "--tree keeps to --threshold, --depth, -n and --match, and can show loops" {
    stream_of '0.0 t main/@5/f/g 90' '0.0 t main/h/g 9.5' '0.0 t main/tiny 0.5' >run
    lacks "$(hpc-report --tree run)" tiny
    tree='\(.depth)\(.name)'
    is "$(rows "$tree" hpc-report --tree run)" "0main, 1f, 2g, 1h, 2g, 1tiny"
    is "$(rows "$tree" hpc-report --tree --threshold 10 run)" "0main, 1f, 2g"
    is "$(rows "$tree" hpc-report --tree --depth 2 run)" "0main, 1f, 1h, 1tiny"
    is "$(rows "$tree" hpc-report --tree -n 4 run)" "0main, 1f, 2g, 1h"
    is "$(rows "$COSTS" hpc-report --tree --match '^g$' run)" "g 99.5 99.5"
    contains "$(hpc-report --tree --loops run)" "+ loop at a.c:5"
}

@test "--callers gives several levels with the lines of the calls" {
    stream_of '0.0 t main/:1/a/:10/w 4' '0.0 t main/:2/a/:10/w/:30/w 2' '0.0 t main/:3/w 1' >run
    is "$(rows '\(.depth) \(.name):\(.line) \(.inclusive)' hpc-report --callers '^w' run)" \
        "0 w:null 7, 1 a:10 6, 2 main:1 4, 2 main:2 2, 1 main:3 1"
    is "$(rows '\(.name)' hpc-report --callers w --depth 1 run)" "w, a, main"
    contains "$(hpc-report --callers nothing run)" "Nothing that matches"
}

@test "--imbalance adds up a rank's threads wherever they are, and names the greatest rank" {
    stream_of '7.0 t f 4' '0.0 t f 1' '0.0 t even 9' '3.0 t even 9' '7.0 t even 9' '7.1 t a/f 4' >run
    is "$(rows '\(.name) \(.excess) \(.exclusive_mean) \(.rank)' hpc-report --imbalance run)" \
        "f 5 3 7, even 0 9 0"
    is "$(rows '\(.name) \(.excess)' hpc-report --imbalance --sort inclusive -n 1 run)" "f 5"
}

@test "--imbalance compares threads when there is one rank" {
    stream_of '0.0 t f 1' '0.1 t f 5' >run
    is "$(rows '\(.excess) \(.thread)' hpc-report --imbalance run)" "2 1"
    contains "$(hpc-report --imbalance run)" "mean of 2 threads"
}

@test "--by rank with --match gives a function's cost in each rank" {
    stream_of '10.0 t f/g 4' '2.0 t f 1' '2.1 t f 2' '2.1 t other 8' '3.0 t other 1' >run
    is "$(rows "$COSTS" hpc-report --by rank run)" "rank 2 11 11, rank 10 4 4, rank 3 1 1"
    is "$(rows "$COSTS" hpc-report --by rank --match '^f' --sort name run)" \
        "rank 2 3 3, rank 3 0 0, rank 10 4 0"
}

@test "statistics are over the threads that measure the metric" {
    stream_of '0.0 t f 6' '0.1 t - 0' '0.2 other f 1' >run
    is "$(rows '\(.exclusive_mean) \(.exclusive_min)' hpc-report --by function run)" "3 0"
    contains "$(squeezed hpc-report --stats run)" "6 3.000 3.000 0 6 f"
}

@test "the default metric is a time that has cost, even if it comes late" {
    {
        stream_of '0.0 bytes f 9' '0.0 T - 0' | renamed T "GKER (sec)"
        stream_of '1.0 T g 2500000' | renamed T "CPUTIME (usec)"
    } >run
    contains "$(hpc-report run)" "Total 2.500 s of CPUTIME"
    is "$(hpc-report --json run | jq -c '[.total, .unit_seconds]')" "[2500000,1e-06]"
    contains "$(hpc-report -m BYTES run)" "Total 9 bytes"
    contains "$(hpc-report -m cputime run)" "Total 2.500 s"
    fails_with 1 "no metric 'x'; the stream has 'bytes', 'CPUTIME (usec)'" \
        hpc-report -m x run
}

@test "a formula is evaluated on a row's sums, and a ratio has no percentages" {
    stream_of '0.0 a x/f 1' '0.0 b x/f 1' '1.0 a y/f 5' '1.0 b y/f 2' '1.0 a g 3' |
        hpc-summarize --derive 'r=a/b' >run
    is "$(rows '\(.exclusive) \(.exclusive_percent)' hpc-report -m r --match f run)" "2 null"
    is "$(rows '\(.name) \(.inclusive)' hpc-report -m r --by rank run)" "rank 1 4, rank 0 1"
    lacks "$(hpc-report -m r run)" %
    fails_with 1 "is a formula" hpc-report -m r --imbalance run
    is "$(overlaid bytes-2024 | rows '\(.inclusive)' hpc-report -m 'Bytes Leaked' --match intercept)" 500
}

@test "addresses are never added up" {
    stream_of '0.0 where f 4096' '0.0 t f 1' |
        edited 'if .name == "where" then .is_address = true else . end' >run
    contains "$(hpc-report run)" "Total 1 t"
    fails_with 1 "holds addresses" hpc-report -m where run
}

write_tau_profiles() {
    printf '%s\n' 1 '0 "reads"' >profile.ctab
    for rank in 0 1; do
        printf '%s\n' '1 templated_functions_MULTI_TIME' '# Name Calls Subrs Excl Incl ProfileCalls' \
            '"solve" 7 0 1000 1000 0 GROUP="TAU_USER"' '1 aggregates' \
            '1 100 2 8 0 40 "Vector" "double" "x"' '1 userevents' \
            '# eventname numevents max min mean sumsqr' \
            "\"size\" 2 $((9 + rank)) $((3 * rank)) 5 90" >"profile.$rank.0.0"
    done
}

@test "the default report shows TAU's calls and aggregates" {
    write_tau_profiles
    report=$(hpc-load . | squeezed hpc-report)
    contains "$report" "0.002000 100% 0.002000 14 solve"
    contains "$report" "80 reads Vector<double> x"
}

@test "calls are those of the metric's own group, and no row is without cost or calls" {
    write_tau_profiles
    { hpc-read --group a . && hpc-read --group b profile.0.0.0; } | hpc-merge | hpc-overlay >run
    is "$(rows '\(.name) \(.calls)' hpc-report --by function -m a.TIME run)" "solve 14"
    is "$(rows '\(.name) \(.calls)' hpc-report --by function -m b.TIME run)" "solve 7"
    lacks "$(hpc-load . | hpc-report)" "<no function>"
}

@test "a small figure of a variable is not shown as zero" {
    write_tau_profiles
    sed -i '$s/.*/"residual" 1 2E-05 2E-05 2E-05 4E-10/' profile.0.0.0
    contains "$(hpc-load . | squeezed hpc-report --by variable)" "0.000020000 EVENT MAX residual"
}

@test "a variable's shape and an event's extremes are not summed over threads" {
    write_tau_profiles
    for group in "" --group=a; do
        counters=$(hpc-load $group . | rows '\(.metric)=\(.inclusive)' hpc-report --by variable)
        for figure in reads=80 DIMENSION=2 SIZE=8 EVENTS=4 "EVENT MAX=10" "EVENT MIN=0"; do
            contains "$counters," "$figure,"
        done
    done
    hpc-load . >run
    fails_with 1 "does not add up" hpc-report -m DIMENSION run
    is "$(hpc-load --drop-profiles . | rows '\(.metric)=\(.inclusive)' hpc-report --by variable --match x)" \
        "reads=80, ELEMENTS=200"
    is "$(stream_of '0.0 SIZE f 2' '1.0 SIZE f 3' | rows '\(.inclusive)' hpc-report --by function)" 5
}

@test "summaries change nothing, and are enough for every sum" {
    overlaid mpi-2024 >plain
    hpc-summarize plain >summarized
    hpc-summarize --drop-profiles plain >dropped
    for view in "--by function" "--by line" --tree "--callers MPI"; do
        read -ra options <<<"$view"
        is "$(hpc-report "${options[@]}" summarized)" "$(hpc-report "${options[@]}" plain)"
        is "$(hpc-report "${options[@]}" dropped | tail -n +4)" \
            "$(hpc-report "${options[@]}" plain | tail -n +4)"
    done
    is "$(rows '\(.exclusive_mean)' hpc-report --by function -n 1 dropped)" null
    for option in --imbalance --stats --by=rank; do
        fails_with 1 "--drop-profiles removed them" hpc-report $option dropped
    done
}

@test "a chain 100,000 deep and a node with 100,000 children are no trouble" {
    "$ROOT/tests/lib/reports.py" chain 100000 | hpc-cat >deep
    is "$(rows "$COSTS" hpc-report --sort inclusive -n 1 deep)" "f1 100000 1"
    is "$(hpc-report --tree -n 0 deep | wc -l)" 100003
    is "$(rows '\(.name)' hpc-report --callers '^f100000$' deep)" "f100000, f99999, f99998, f99997"
    is "$(hpc-report deep | wc -l)" 23
    "$ROOT/tests/lib/reports.py" star 100000 | hpc-cat >wide
    is "$(hpc-report --tree --csv wide | wc -l)" 100001
}

@test "profiles that outgrow memory go through a temporary file" {
    "$ROOT/tests/lib/reports.py" star 50000 | hpc-cat >one
    for _ in {1..40}; do cat one; done >run
    is "$(rows '\(.inclusive_min) \(.inclusive_max)' hpc-report --match '^f1$' run)" "50000 50000"
    fails_with 1 "temporary file in missing" env TMPDIR=missing hpc-report --stats run
    contains "$(TMPDIR=missing hpc-report --by function run)" "Total 2000000 t"
}

@test "bad input is refused, and nothing is printed" {
    overlaid serial-2024 | head -c 2000 >part || true
    fails_with 1 "cut" hpc-report part
    is "$(cat failed.out)" ""
    hpc-read "$DATA/serial-2024" >raw
    fails_with 1 "hpc-overlay" hpc-report raw
    stream_of >empty
    fails_with 1 "no measured metric" hpc-report empty
}

@test "options that do not go together are bad usage" {
    fails_with 2 "choose one of" hpc-report --hot-path --by loop
    fails_with 2 "choose one of" hpc-report --csv --json
    fails_with 2 "not a regular expression" hpc-report --callers '('
    fails_with 2 "do not go with" hpc-report --imbalance --by rank
    fails_with 2 "--loops goes with" hpc-report --loops
    fails_with 2 "--sort does not go with --efficiency" hpc-report --efficiency --sort name
    fails_with 2 "--threshold does not go with --efficiency" hpc-report --efficiency --threshold 1
    fails_with 2 "--rows does not go with --efficiency" hpc-report --efficiency -n 1
    fails_with 2 "at most 100 levels" hpc-report --callers f --depth 101
}

@test "code without lines has its whole inclusive cost in a table of lines" {
    stream_of '0.0 t main/a/f 1' '0.0 t main/b/f/g 4' >run
    is "$(rows '\(.name) \(.exclusive) \(.inclusive)' hpc-report --by line --sort name run)" \
        "a 0 1, b 0 4, f 1 5, g 4 4, main 0 5"
}

@test "a threshold that hides every row says so" {
    stream_of '0.0 t main/a 1' '0.0 t main/b 1' >run
    contains "$(hpc-report --by function --threshold 60 run)" "No row reaches 60% of the total"
}
