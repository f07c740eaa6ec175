#!/usr/bin/env bats
# hpc-diff: what matches, in each kind of row, and Markdown

load ../lib/helpers
load ../lib/reports

CHANGES='\(.name) \(.exclusive_a) \(.exclusive_b)'
LINES_CHANGED='\(.line) \(.exclusive_a) \(.exclusive_b)'

# placed NAME JSON < STREAM: adds those members to the contexts of that name.
placed() {
    edited "if .name == \"$1\" then . + $2 else . end"
}

@test "aliases match by their names, unless one run has both" {
    stream_of '0.0 t pow 1' '0.0 t MPI_Barrier 2' '0.0 t free 3' '0.0 t f 4' '0.0 t _f 5' >a
    stream_of '0.0 t __pow 1' '0.0 t PMPI_Barrier 2' '0.0 t __GI___libc_free 3' '0.0 t _f 5' >b
    is "$(rows "$CHANGES" hpc-diff a b)" "f 4 0, MPI_Barrier 2 2, _f 5 5, free 3 3, pow 1 1"
}

@test "names at one address of a library match, until the library is rebuilt" {
    library() {
        placed "$1" "{module: \"/lib/libm.so.6\", address: \"$2\"}"
    }
    stream_of '0.0 t __cbrt 1' '0.0 t sin 2' | library __cbrt 0x100 | library sin 0x200 >a
    stream_of '0.0 t root 1' '0.0 t sin 2' | library root 0x100 | library sin 0x200 >b
    is "$(rows "$CHANGES" hpc-diff a b)" "__cbrt 1 1, sin 2 2"
    library sin 0x240 <b >rebuilt
    is "$(rows "$CHANGES" hpc-diff a rebuilt)" "__cbrt 1 0, root 0 1, sin 2 2"
}

@test "a program's new function at an old one's address is new" {
    stream_of '0.0 t old 1' | placed old '{address: "0x100"}' >a
    stream_of '0.0 t new 1' | placed new '{address: "0x100"}' >b
    is "$(rows "$CHANGES" hpc-diff a b)" "new 0 1, old 1 0"
    renamed new 'grid::old(int)' <b >qualified
    is "$(rows "$CHANGES" hpc-diff a qualified)" "old 1 1"
}

@test "a real run does not differ from itself without its structure files" {
    cp -r "$DATA/mpi-2024" bare
    rm -r bare/structs
    overlaid mpi-2024 >named
    is "$(hpc-diff -q --foreign --json named bare | jq -c '[.rows[] | .exclusive_change, .inclusive_change] | unique')" "[0]"
}

@test "a database compares with its measurement" {
    for database in metadb/mpi-2024 experiment/mpi-2020; do
        overlaid "${database#*/}" >run
        is "$(hpc-diff -q --json "$DATA/$database" run |
            jq '[.percent, .rows[].exclusive_percent | fabs] | max < 0.01')" true
    done
}

@test "namesakes stay apart, and a function that moved to another file matches" {
    files() {
        placed x "{name: \"init\", file: \"$1\"}" | placed y "{name: \"init\", file: \"$2\"}" |
            placed f "{file: \"$3\"}"
    }
    stream_of '0.0 t x 10' '0.0 t y 20' '0.0 t f 1' | files /old/x.c /old/y.c f.c >a
    stream_of '0.0 t y 15' '0.0 t x 17' '0.0 t f 1' | files /new/x.c /new/y.c g.c >b
    is "$(rows "\(.file) $CHANGES" hpc-diff a b)" "/new/x.c init 10 17, /new/y.c init 20 15, g.c f 1 1"
}

@test "names match without what a compiler numbers or hashes anew" {
    while read -r old new; do
        stream_of '0.0 t main/f 100' '0.0 t main/g 50' >run
        renamed f "$old" <run >a
        renamed f "$new" <run >b
        is "$new $(rows '\(.exclusive_change)' hpc-diff --fail-over 10 a b)" "$new 0, 0, 0"
    done <<'END'
solve.0 solve.1
f.lto_priv.0 f.lto_priv.12
f.llvm.123456 f.llvm.98765
f.__uniq.9659870879 f.__uniq.1234
app::f::h0123456789abcdef app::f::hfedcba9876543210
app[600d865f6161efe8]::f::{closure#0} app[d800f797bd13de96]::f::{closure#1}
f()::{lambda(int)#1}::operator()(int) f()::{lambda(int)#2}::operator()(int)
run<f()::$_0>(f()::$_0) run<f()::$_3>(f()::$_3)
f::'lambda'(int) f::'lambda0'(int)
f._omp_fn.0 f._omp_fn.2
.omp_outlined. .omp_outlined..4
L_f_20__par_region0_2_0 L_f_31__par_region1_2_1
__omp_offloading_fd02_1a2b_f_l20 __omp_offloading_10301_9c_f_l27
END
    stream_of '0.0 t step1 100' '0.0 t f<1> 50' >a
    stream_of '0.0 t step2 100' '0.0 t f<2> 50' >b
    is "$(rows "$CHANGES" hpc-diff a b)" "step1 100 0, step2 0 100, f<1> 50 0, f<2> 0 50"
}

@test "regions that are renumbered match by their order and costs, in repeats too" {
    timed CPUTIME '0.0 t f._omp_fn.0 1' '0.0 t f._omp_fn.1 4' '0.0 t f._omp_fn.2 2' >a
    timed CPUTIME '0.0 t f._omp_fn.0 0.5' '0.0 t f._omp_fn.1 1' '0.0 t f._omp_fn.2 4' '0.0 t f._omp_fn.3 2' >b
    is "$(rows "$CHANGES" hpc-diff a a --vs b b)" \
        "f._omp_fn.0 0 0.5, f._omp_fn.1 1 1, f._omp_fn.2 4 4, f._omp_fn.3 2 2"
    is "$(rows "$CHANGES" hpc-diff b a)" \
        "f._omp_fn.0 [old] 0.5 0, f._omp_fn.0 1 1, f._omp_fn.1 4 4, f._omp_fn.2 2 2"
    timed CPUTIME '0.0 t f._omp_fn.0 4' '0.0 t f._omp_fn.1 4' '0.0 t f._omp_fn.2 2' >slower
    is "$(rows "$CHANGES" hpc-diff a slower)" "f._omp_fn.0 1 4, f._omp_fn.1 4 4, f._omp_fn.2 2 2"
}

@test "the regions of one build keep their names, whatever their costs" {
    for side in "a 0 1" "b 1 2"; do
        read -r name first second <<<"$side"
        stream_of "0.0 t main/f._omp_fn.$first 10" "0.0 t main/f._omp_fn.$second 40" |
            placed main '{address: "0x100"}' >"$name"
    done
    is "$(rows "$CHANGES" hpc-diff a b)" "f._omp_fn.2 0 40, f._omp_fn.1 40 10, f._omp_fn.0 10 0, main 0 0"
}

@test "a loop that is labelled with a line of its body is not taken for an inner one" {
    timed CPUTIME '0.0 t f/@281/@282 0.3' '0.0 t f/@281/@282/@284 6' >O2
    timed CPUTIME '0.0 t f/@281/@305 6' >O3
    is "$(rows "$LINES_CHANGED" hpc-diff --by loop O2 O3)" "284 6 0, 305 0.3 6, 281 0 0"
}

@test "loops match after lines were added above them and between them" {
    stream_of '0.0 t f/@10 100' '0.0 t f/@20 50' '0.0 t f/@30 20' '0.0 t g/@40 7' >a
    stream_of '0.0 t f/@20 104' '0.0 t f/@30 53' '0.0 t f/@45 22' '0.0 t g/@55 8' >b
    is "$(rows "$LINES_CHANGED" hpc-diff --by loop a b)" "20 100 104, 30 50 53, 45 20 22, 55 7 8"
}

@test "loops that keep their distance match although their costs changed" {
    timed CPUTIME '0.0 t f/@25 0.08' '0.0 t f/@32 0.245' >a
    timed CPUTIME '0.0 t f/@23 0.015' '0.0 t f/@30 0.05' >b
    is "$(rows "$LINES_CHANGED" hpc-diff --by loop a b)" "30 0.245 0.05, 23 0.08 0.015"
}

@test "a new loop is new, and loops that swap their costs stay where they are" {
    stream_of '0.0 t f/@10 100' '0.0 t f/@20 10' >a
    stream_of '0.0 t f/@10 30' '0.0 t f/@14 101' '0.0 t f/@24 10' >b
    is "$(rows "$LINES_CHANGED" hpc-diff --by loop a b)" "10 0 30, 14 100 101, 24 10 10"
    stream_of '0.0 t f/@10 10' '0.0 t f/@20 101' >b
    is "$(rows "$LINES_CHANGED" hpc-diff --by loop a b)" "20 10 101, 10 100 10"
}

@test "lines of a sample or two move only with their neighbours or their function" {
    timed CPUTIME '0.0 t f/:10 0.005' >a
    timed CPUTIME '0.0 t f/:14 0.01' >b
    is "$(rows "$LINES_CHANGED" hpc-diff --by line a b)" "14 0 0.01, 10 0.005 0"
    placed f '{file: "a.c", line: 1}' <a >a1
    placed f '{file: "a.c", line: 5}' <b >b5
    is "$(rows "$LINES_CHANGED" hpc-diff --by line a1 b5)" "14 0.005 0.01"
    timed CPUTIME '0.0 t f/:10 0.005' '0.0 t f/:11 1' >a
    timed CPUTIME '0.0 t f/:14 0.01' '0.0 t f/:15 1' >b
    is "$(rows "$LINES_CHANGED" hpc-diff --by line a b)" "14 0.005 0.01, 15 1 1"
}

@test "modules match without their versions, and the program under any name" {
    stream_of '0.0 t f 1' '0.0 t f/g 2' | placed g '{module: "/a/libx.so.1"}' >a
    stream_of '0.0 t f 2' '0.0 t f/g 5' | placed g '{module: "/b/libx.so.2"}' | renamed app new >b
    is "$(rows "$CHANGES" hpc-diff --by module a b)" "libx.so.2 2 5, new 1 2"
}

@test "activities compare" {
    stream_of '0.0 t f 5' '0.0 t f/MPI_Send/copy 2' >a
    stream_of '0.0 t g 4' '0.0 t g/MPI_Recv 6' >b
    is "$(rows "$CHANGES" hpc-diff --by activity a b)" "MPI 2 6, compute 5 4"
}

@test "Markdown has the table and the verdict, and names stay text in it" {
    # shellcheck disable=SC2016 # the backticks are Markdown's
    local name='operator|(`a`, <b>@c)' span='`` operator\|(`a`, <b>@c) `` in `app`'
    stream_of '0.0 t f 10' | renamed f "$name" >a
    stream_of '0.0 t f 20' | renamed f "$name" >b
    fails_with 1 "" hpc-diff --markdown --fail-over 10 a b
    is "$(tail -n 6 failed.out)" "| Function, exclusive | A | B | Change | Of total | Growth |
|:--|--:|--:|--:|--:|--:|
| $span | 10 | 20 | +10 | +100% | +100% |

**The total and 1 of 1 function grew by more than 10%**"
    fails_with 2 "choose one of" hpc-diff --markdown --csv a b
}
