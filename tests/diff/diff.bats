#!/usr/bin/env bats
# hpc-diff

load ../lib/helpers
load ../lib/reports

CHANGES='\(.name) \(.exclusive_a) \(.exclusive_b)'
PATHS='\(.depth)\(.name) \(.inclusive_change)'

@test "functions come in the order of their change, in percent of A's total" {
    stream_of '0.0 t main/f 10' '0.0 t main/gone 30' '0.0 t main/same 60' >a
    stream_of '0.0 t main/f 50' '0.0 t main/new 5' '0.0 t main/same 60' >b
    is "$(rows "$CHANGES \(.exclusive_percent)" hpc-diff -n 3 a b)" \
        "f 10 50 40, gone 30 0 -30, new 0 5 5"
    report=$(squeezed hpc-diff a b)
    contains "$report" "Change +15, +15.0% of A's total"
    contains "$report" "10 50 +40 +40.0% f"
    lacks "$report" same
    is "$(hpc-diff --csv a b | sed -n 2p)" "f,,,app,10,50,40,40,10,50,40,40"
    is "$(rows '\(.name)' hpc-diff --inclusive --min 20 a b)" "f, gone"
}

@test "--by path keeps a function's callers apart" {
    stream_of '0.0 t main/x/:1/f 10' '0.0 t main/y/f 10' >a
    stream_of '0.0 t main/x/:7/+f 15' '0.0 t main/y/f 5' >b
    is "$(rows "$PATHS" hpc-diff --by path a b)" "0main 0, 1x 5, 2f 5, 1y -5, 2f -5"
    contains "$(squeezed hpc-diff --by path a b)" "20 20 0 0.0% main"
}

@test "times compare in seconds, whatever their units" {
    stream_of '0.0 T f 300000' | renamed T "CPUTIME (usec)" >a
    stream_of '0.0 T f 0.1' '0.1 T f 0.2' | renamed T "CPUTIME (sec)" >b
    for metric in -q "-mcputime" "-mCPUTIME (usec)" "-mCPUTIME (sec)"; do
        is "$(rows '\(.exclusive_a) \(.exclusive_change)' hpc-diff "$metric" --fail-over 0 a b)" "0.3 0"
    done
}

@test "different metrics compare only when both are named" {
    stream_of '0.0 T f 1' | renamed T "CPUTIME (sec)" >a
    stream_of '0.0 T f 2' '0.0 bytes f 1' | renamed T "REALTIME (sec)" >b
    fails_with 2 "a measures 'CPUTIME (sec)' and b 'REALTIME (sec)'" hpc-diff a b
    is "$(rows "$CHANGES" hpc-diff -m cputime -m realtime a b)" "f 1 2"
    fails_with 2 "only one of" hpc-diff -m cputime -m bytes a b
    fails_with 2 "a: no metric 'bytes'" hpc-diff -m bytes a b
}

@test "three generations of one program have the same call paths" {
    overlaid serial-2024 >new
    for generation in 2019 2020; do
        is "$(overlaid serial-$generation | hpc-diff --by path --json --threshold 0 - new |
            jq -r '[.rows[] | select(.depth <= 2) | select(.inclusive_a * .inclusive_b > 0).name] |
                sort | join(" ")')" "fib main main thread matmul ping smooth"
    done
    overlaid bytes-2019 >old
    is "$(overlaid bytes-2024 | hpc-diff --by path --json -m 'IO Bytes Written' old - |
        jq -c '[.rows[].inclusive_change] | unique')" "[0]"
}

@test "a rebuilt program matches, whatever its path, clones, addresses and library versions" {
    stream_of '0.0 t f.isra.0 1' '0.0 t g 2' '0.0 t U 4' '0.0 t w._omp_fn.1 8' '0.0 t v@@V_1 16' |
        renamed U '<unknown procedure> 0x10 [libx.so.1]' | renamed app /old/libx.so.1 >a
    stream_of '0.0 t f.constprop.2.cold 1' '0.0 t G 2' '0.0 t U 4' '0.0 t w._omp_fn.1 8' '0.0 t v 16' |
        renamed G 'g [clone .part.3]' | renamed U '<unknown procedure> 0x20 [libx.so.2]' |
        renamed app /new/libx.so.2 >b
    is "$(rows "$CHANGES" hpc-diff --fail-over 0 a b)" \
        "<unknown procedure> in libx.so 4 4, f 1 1, g 2 2, v 16 16, w._omp_fn.1 8 8"
}

@test "the measuring library's frames are no part of a path" {
    stream_of '0.0 t main/wrap/f 2' '0.0 t main/wrap 1' |
        edited 'if .name == "wrap" then .module = "/opt/libmonitor.so.0" else . end' >a
    stream_of '0.0 t main/f 2' '0.0 t main 1' >b
    is "$(rows "$PATHS" hpc-diff --by path a b)" "0main 0, 1f 0"
}

@test "--fail-over exits with 1 for growth beyond both the percentage and --min" {
    stream_of '0.0 t big 100' '0.0 t small 1' '0.0 t better 100' >a
    stream_of '0.0 t big 110' '0.0 t small 2' '0.0 t better 89.5' >b
    hpc-diff a b >/dev/null
    fails_with 1 "" hpc-diff --fail-over 10 a b
    contains "$(cat failed.out)" "1 of 3 functions grew by more than 10%"
    contains "$(cat failed.out)" small
    lacks "$(cat failed.out)" better
    contains "$(hpc-diff --fail-over 10 --min 1 a b)" "0 of 3 functions"
    fails_with 1 "" hpc-diff --fail-over 9.9 --min 1 -n 1 --json a b
    is "$(jq -c '[.over, (.rows[] | .name, .over)]' failed.out)" '[true,"better",false,"big",true]'
}

@test "a new function is over any percentage, and so can the total alone be" {
    stream_of '0.0 t f 10' '0.0 t g 10' >a
    stream_of '0.0 t f 12' '0.0 t g 12' >b
    fails_with 1 "" hpc-diff --fail-over 10 --min 3 a b
    contains "$(cat failed.out)" "The total and 0 of 2 functions"
    stream_of '0.0 t f 10' '0.0 t g 10' '0.0 t h 1' >b
    fails_with 1 "" hpc-diff --fail-over 1000 a b
    contains "$(tr -s ' ' <failed.out)" "+1 +5.0% new h"
}

@test "--scaling strong gives the growth of the sum, and weak that of the mean over ranks" {
    stream_of '0.0 t main/work 8' '0.0 t main/wait 2' >a
    stream_of {0,1}'.0 t main/work 4' {0,1}'.0 t main/wait 6' >b
    loss='\(.name) \(.inclusive_change) \(.inclusive_percent)'
    is "$(rows "$loss" hpc-diff --scaling strong a b)" "main 10 100, wait 10 100, work 0 0"
    contains "$(hpc-diff --scaling strong a b)" "Efficiency unknown"
    is "$(rows "$loss" hpc-diff --scaling weak a b)" "main 0 0, wait 4 40, work -4 -40"
    contains "$(hpc-diff --scaling weak a b)" "0.000 per rank"
}

@test "weak scaling of one rank is over its threads" {
    stream_of '0.0 t f 4' >a
    stream_of 0.{0,1,2,3}' t f 5' >b
    contains "$(hpc-diff --scaling weak a b)" "+1.000 per thread, +25.0% of A's total"
}

@test "streams without profiles compare, but not for weak scaling" {
    overlaid mpi-2024 >whole
    hpc-summarize --drop-profiles whole >dropped
    contains "$(hpc-diff --fail-over 0.001 whole dropped)" "Change 0.000 s"
    fails_with 2 "--drop-profiles removed them" hpc-diff --scaling weak whole dropped
}

@test "a chain 100,000 deep compares by path" {
    "$ROOT/tests/lib/reports.py" chain 100000 | hpc-cat >a
    is "$(cat a a | hpc-diff --by path --csv a - | tail -n 1)" \
        "f100000,,,,1,2,1,0.001,1,2,1,0.001,99999"
}

@test "any trouble is status 2, as for diff" {
    stream_of '0.0 t f 1' >a
    head -n 3 a >part
    fails_with 2 "missing" hpc-diff a missing
    fails_with 2 "cut" hpc-diff --fail-over 1 a part
    is "$(cat failed.out)" ""
    fails_with 2 "No space left" hpc-diff -o /dev/full a a
    fails_with 2 "two streams" hpc-diff a
    fails_with 2 "only one of the streams" hpc-diff - -
}
