#!/usr/bin/env bats
# hpc-export -f hpcrun, as hpc-read reads it back.

load ../lib/helpers
load ../lib/read

# export_with CASE < STREAM: the profile in a directory "m", with the structure files of the case.
export_with() {
    rm -rf m && mkdir m && cp -r "$DATA/$1/structs" m
    hpc-export -f hpcrun -o m/sum.hpcrun
}

# rounded_costs < STREAM: of its first metric.
rounded_costs() {
    cat >stream.cct
    costs "$(records metric .name <stream.cct | sed -n 1p)" <stream.cct |
        awk '{ $NF = sprintf("%.9f", $NF); print }'
}

@test "a run becomes one profile of version 03.00 with the same totals" {
    hpc-read "$DATA/bytes-2020" | hpc-merge >run.cct
    export_with bytes-2020 <run.cct
    is "$(hpc-read --list m | cut -f 2,7)" $'hpcrun 03.00\tbytes'
    is "$(hpc-read m | hpc-cat --check | grep ^total)" "$(hpc-cat --check run.cct | grep ^total)"
    is "$(hpc-load --foreign m | inclusive root 'Bytes Leaked')" $((4633 - 3173))
}

@test "every call path keeps its cost, from either generation, before or after hpc-overlay" {
    for case in threads-2020 mpi-2024 cxx-2024; do
        overlaid "$case" | rounded_costs >expected
        [[ -s expected ]]
        hpc-read "$DATA/$case" | hpc-merge | export_with "$case"
        hpc-load --foreign m | rounded_costs | diff expected -
        overlaid "$case" | export_with "$case"
        hpc-load --foreign m | rounded_costs | diff expected -
    done
}

@test "counts that lie at a function return to it" {
    overlaid retcnt-2020 | export_with retcnt-2020
    is "$(hpc-load --foreign m | costs RETCNT)" "$(overlaid retcnt-2020 | costs RETCNT)"
    is "$(hpc-read m | total RETCNT)" 26
}

@test "a filtered stream gives what the filter left" {
    overlaid mpi-2024 | hpc-filter --rank 1 >rank.cct
    export_with mpi-2024 <rank.cct
    is "$(hpc-load --foreign m | rounded_costs)" "$(rounded_costs <rank.cct | grep .)"
    [[ $(rounded_costs <rank.cct) != "$(overlaid mpi-2024 | rounded_costs)" ]]
}

@test "a function without an address comes back as a module of its name" {
    printf '%s\n' 'main;solve 7' 'main 2' | hpc-read - | hpc-merge | hpc-export -f hpcrun -o a.hpcrun
    are "$(hpc-read a.hpcrun | costs SAMPLES)" "main+0x0 2" "main+0x0 > solve+0x0 7"
}

@test "more names than a load map holds are all kept, however deep" {
    { seq -s ';' -f 'f%.0f' 100000 | tr '\n' ' ' && echo 3; } | hpc-read - | hpc-merge |
        hpc-export -f hpcrun -o a.hpcrun
    is "$(hpc-read a.hpcrun | total SAMPLES)" 3
    hpc-read a.hpcrun | records context .module | cmp - <(seq -f 'f%.0f' 100000)
}

# many_metrics N: a stream with N metrics, each at a function of its own.
many_metrics() {
    seq "$1" | awk '{ printf "app 1 1.0: %d e%d:\n\t1 f%d (/a)\n\t2 main (/a)\n\n", $1, $1, $1 }' |
        hpc-read - | hpc-merge
}

@test "with thousands of metrics the profile is sparse, and grows as its input does" {
    many_metrics 1000 | hpc-export -f hpcrun -o a.hpcrun
    many_metrics 4000 | hpc-export -f hpcrun -o b.hpcrun
    (($(stat -c %s b.hpcrun) < 5 * $(stat -c %s a.hpcrun)))
    is "$(hpc-read --list a.hpcrun | cut -f 2)" "hpcrun 04.00"
    is "$(hpc-read a.hpcrun | costs e777)" "main+0x0 > f777+0x0 777"
}

@test "a sparse profile keeps the call paths of a measurement" {
    overlaid threads-2020 | rounded_costs >expected
    hpc-merge <(hpc-read "$DATA/threads-2020") <(many_metrics 300) | export_with threads-2020
    hpc-load --foreign m | rounded_costs | diff expected -
}

@test "addresses are left out, and formulas follow the metrics that remain" {
    write_profiles <<'EOF'
metrics = [Metric("Start", format=ADDRESS), Metric("A"), Metric("TWICE", formula="2*#1")]
dense("a.hpcrun", Epoch([Node(2, 0, 0, 0, [0, 1]), Node(4, 2, 1, 16, [4096, 3])], metrics), layout="03.10")
EOF
    mkdir sum
    hpc-read a.hpcrun | hpc-merge | hpc-export -f hpcrun -o sum/b.hpcrun 2>warnings
    contains "$(cat warnings)" "left out 'Start'"
    is "$(hpc-load -q --foreign sum | inclusive root TWICE)" 8
}

@test "a stream that is cut short leaves no profile" {
    overlaid serial-2020 >whole.cct
    head -c -20 whole.cct >cut.cct
    fails_with 1 "cut short" hpc-export -f hpcrun -o a.hpcrun cut.cct
    [[ ! -e a.hpcrun ]]
}
