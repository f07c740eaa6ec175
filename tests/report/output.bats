#!/usr/bin/env bats
# How hpc-report writes: terminals, pipes, CSV and listings.

load ../lib/helpers
load ../lib/reports

LONG='void ns::(anonymous namespace)::Solver<std::vector<double, std::allocator<double> >, 3>::operator<<(std::map<int, long> const&, double*) const [clone ._omp_fn.2]'

# widest < TEXT: the columns of the longest line.
widest() {
    LC_ALL=C.UTF-8 wc -L
}

@test "the default report fills one screen of any size" {
    hpc-load --foreign "$EXAMPLE" >run
    for size in "80 24" "50 18" "160 30"; do
        read -r columns lines <<<"$size"
        NO_COLOR=1 on_terminal "$columns" "$lines" hpc-report run >screen
        is "$(wc -l <screen)" $((lines - 1))
        (($(widest <screen) <= columns))
    done
}

@test "no view is wider than the terminal, whatever the characters" {
    hpc-load --foreign --json "$EXAMPLE" | renamed VoluDer "$(printf '計算%.0s' {1..40})" >run
    for view in --tree --hot-path --imbalance --stats --callers=Volu --by={function,line,file,thread}; do
        LC_ALL=C.UTF-8 NO_COLOR=1 on_terminal 80 24 hpc-report "$view" run >screen
        is "$view $(($(widest <screen) <= 80))" "$view 1"
        iconv -f UTF-8 -t UTF-8 screen >/dev/null
    done
}

@test "bars and colour are for terminals only, and NO_COLOR turns colour off" {
    stream_of '0.0 t f 1' >run
    contains "$(LC_ALL=C.UTF-8 on_terminal 80 24 hpc-report run)" $'\e[36m█████'
    plain=$(LC_ALL=C NO_COLOR=1 on_terminal 80 24 hpc-report run)
    contains "$plain" "#####"
    lacks "$plain" $'\e'
    is "$(LC_ALL=C.UTF-8 hpc-report run | LC_ALL=C tr -d '\n -"$-~')" ""
    is "$(hpc-report run)" "$(LC_ALL=C hpc-report run)"
}

@test "long C++ names are shortened, except by --wide and for programs" {
    stream_of '0.0 t f 1' | renamed f "$LONG" >run
    contains "$(hpc-report run)" "void ns::Solver<..>::operator<<(..) const._omp_fn.2"
    contains "$(on_terminal 80 24 hpc-report --wide run)" "$LONG"
    is "$(rows '\(.name)' hpc-report --by function run)" "$LONG"
}

@test "Rust's names lose their hashes and keep their brackets, and Fortran's lose their module first" {
    shown() {
        stream_of '0.0 t f 1' | renamed f "$2" >run
        on_terminal "$1" 24 hpc-report --by function run | squeezed cat | tail -n 1
    }
    contains "$(shown 200 'app[600d865f6161efe8]::grid::solve')" " app::grid::solve "
    contains "$(shown 200 'app::solve::h0123456789abcdef')" " app::solve "
    contains "$(shown 200 '<core::ops::range::Range<T> as core::iter::range::RangeIteratorImpl>::spec_next')" \
        " <Range<T> as RangeIteratorImpl>::spec_next "
    contains "$(shown 200 'std::sys::backtrace::__rust_begin_short_backtrace::<fn() -> core::result::Result<u8, ()>, ()>')" \
        " std::sys::backtrace::__rust_begin_short_backtrace::<..> "
    contains "$(shown 60 __module_of_microphysics_thompson_MOD_compute_fall_speeds)" " compute_fall_speeds"
}

@test "control characters and direction overrides in names never reach the terminal" {
    name=$'a\e[2Jb\nc\r\xc2\x9bd\x7f\xe2\x80\xaee\xe2\x81\xa6\xd8\x9c'
    stream_of '0.0 t main/:1/f/@2/:2 1' | renamed f "$name" | renamed a.c "$name" |
        renamed app "$name" | renamed t "$name" >run
    for view in -n5 --tree --callers=a --by={line,file,module,thread} --csv --json; do
        hpc-report "$view" run >report
        is "$view $(LC_ALL=C tr -d '\n -~' <report | wc -c)" "$view 0"
    done
}

@test "CSV has the documented columns and full precision, and names stay text" {
    stream_of '0.0 t =cmd() 0.1234567890123' '0.0 t @1/-x 0.1' '0.0 t q 0.01' |
        renamed q 'a,"b"' >run
    hpc-report --csv run >table
    is "$(head -n 1 table | cut -d , -f 1-6)" name,file,line,module,inclusive,exclusive
    is "$(python3 -c 'import csv, sys
print(*(row["name"] + " " + row["exclusive"] for row in csv.DictReader(sys.stdin)))' <table)" \
        "'=cmd() 0.1234567890123 '-x 0.1 a,\"b\" 0.01"
}

@test "a function without source is shown with its module, whatever its name" {
    contains "$(stream_of '0.0 t app_setup 1' | squeezed hpc-report)" "app_setup app"
}

@test "fractions are shown even if the total is whole" {
    contains "$(stream_of '0.0 t f 1.5' '0.0 t g 0.5' | squeezed hpc-report)" "0.500 25.0%"
}

@test "text shows 20 rows and says what it left out; CSV has all" {
    "$ROOT/tests/lib/reports.py" star 30 >run
    is "$(hpc-report --by function run | tail -n 1)" "10 more rows; -n 0 shows all"
    is "$(hpc-report --by function -n 0 run | grep -c ' f[0-9]')" 30
    is "$(hpc-report --csv run | wc -l)" 31
}

@test "--source puts each line's cost beside it, however the file was saved" {
    stream_of '0.0 t f/:2 3' '0.0 t f/:3/g 1' | renamed a.c /built/here/a.c >run
    printf 'one\n\ttwo\nthree\n' >a.c
    listing=$(hpc-report --source a.c run)
    is "$(tail -n 3 <<<"$listing")" "                        1  one
    3 75.0%      3      2          two
                 1      3  three"
    printf '\xef\xbb\xbfone\r\n\ttwo\r\nthree' >a.c
    is "$(hpc-report --source a.c run)" "$listing"
    is "$(rows '\(.line) \(.inclusive)' hpc-report --source a.c run)" "2 3, 3 1"
}

@test "--source finds the file where the stream says, and -n keeps the costliest lines" {
    mkdir 'my src'
    seq -f 'text %g' 40 >'my src/a.c'
    stream_of '0.0 t f/:5 1' '0.0 t f/:30 2' | renamed a.c "$PWD/my src/a.c" >run
    is "$(hpc-report --source a.c -n 1 run | grep -o 'text.*' | paste -sd ,)" \
        "$(seq -f 'text %g' -s , 27 33)"
}

@test "--source says when the file is unknown, ambiguous, missing or changed" {
    stream_of '0.0 t f/:1 1' '0.0 t f/:9 1' |
        edited 'if .line then .file = "/src/\(.line)/a.c" else . end' >run
    fails_with 1 "no line of it has cost" hpc-report --source xa.c run
    fails_with 1 "could be /src/1/a.c or /src/9/a.c" hpc-report --source a.c run
    fails_with 1 "/src/9/a.c is not there" hpc-report --source 9/a.c run
    mkdir 9 && echo short >9/a.c
    contains "$(hpc-report --source 9/a.c run 2>message)" "9  <beyond the end of the file>"
    contains "$(cat message)" "has changed"
}

@test "a failed write is an error, and a failed report leaves no file" {
    stream_of '0.0 t f 1' >run
    fails_with 1 "No space left" hpc-report -o /dev/full run
    fails_with 1 "no line" hpc-report --source a.c -o report run
    is "$(ls -A)" $'failed.out\nrun'
}

@test "functions.jq gives the long table of --by function,rank" {
    overlaid mpi-2024 | hpc-cat --json >run
    jq -nr -f "$ROOT/pipelines/jq/functions.jq" run >table
    is_close "$(awk -F '\t' '{ sum += $7 } END { printf "%.9f", sum }' table)" "$(total 'REALTIME (sec)' <run)"
    is_close "$(awk -F '\t' '$1 == "relax" && $5 == 2 { print $7 }' table)" \
        "$(hpc-report --by function,rank --json run | jq '.rows[] | select(.name == "relax" and .rank == 2).exclusive')"
}
