#!/usr/bin/env bats
# hpc-emitdb: what the database holds
# shellcheck disable=SC2016 # formulas have dollar signs

load ../lib/helpers
load ../lib/paths
load ../lib/metadb

@test "the totals of real measurements are those of hpcprof, and the files agree" {
    overlaid mpi-2024 | hpc-trace-rewrite -f tracedb -d out | hpc-emitdb -M stats -d out
    db check
    is "$(db summary | last_fields '-|REALTIME (sec)|execution|sum')" 6.505315
    is "$(db summary | last_fields '-|REALTIME (sec)|execution|count')" 12
    is "$(db title)" ring
    is "$(cd out && find . -type f ! -path './src/*' | cut -c 3- | LC_ALL=C sort | xargs)" \
        "FORMATS.md cct.db meta.db metrics/METRICS.yaml.ex metrics/default.yaml profile.db trace.db"
}

@test "every thread's costs and trace are those in hpcprof's own database" {
    for case in bytes cxx mpi threads; do
        overlaid $case-2024 | hpc-trace-rewrite -f tracedb -d $case | hpc-emitdb -d $case
        db costs "$DATA/metadb/$case-2024" >expected
        [ "$(wc -l <expected)" -gt 20 ]
        db costs $case | diff - expected
        [[ $case == bytes ]] || diff <(db samples $case) <(db samples "$DATA/metadb/$case-2024")
    done
}

@test "old measurements get entry points" {
    overlaid threads-2020 | hpc-trace-rewrite -f tracedb -d out | hpc-emitdb -d out
    db check
    is "$(db tree | cut -d '|' -f 2 | grep -v / | sort | paste -sd ,)" "application thread,main thread"
    overlaid bytes-2019 | hpc-emitdb -d old
    is "$(db summary old | last_fields '-|IO Bytes Written|execution|')" 10000000
}

@test "each scope follows its rule, and a thread's loop leaves out nested loops" {
    stream_of '0.0 t f/:1 1' '0.0 t f/@2/:3 2' '0.0 t f/@2/@4/:5 4' '0.0 t f/@2/:6/g/:7 8' \
        '0.0 t f/@2/:8/+h/:9 16' '0.0 t f/@2 32' | hpc-emitdb -d out
    is "$(db values | grep '^1|f/@2|')" "1|f/@2|t|point|32
1|f/@2|t|function|38
1|f/@2|t|lex_aware|34
1|f/@2|t|execution|62"
    is "$(db values | last_fields '1|f|')" "39 39 63"
    is "$(db values | last_fields '1|f/@2/:8/+h|')" "16 16 16"
    is "$(db values | last_fields '1|-|')" 63
}

@test "guards and enclosed instructions are left out, and their cost stays with the line" {
    records '{type: "metric", name: "t"}' \
        '{type: "context", id: 1, parent: 0, kind: "entry", name: "main thread"}' \
        '{type: "context", id: 2, parent: 1, kind: "function", name: "f"}' \
        '{type: "context", id: 3, parent: 2, kind: "guard", file: "a.h", line: 1}' \
        '{type: "context", id: 4, parent: 3, kind: "line", file: "a.h", line: 2}' \
        '{type: "context", id: 5, parent: 4, kind: "instruction", module: "app", address: "0x10"}' \
        '{type: "context", id: 6, parent: 4, kind: "instruction", module: "app", role: "call"}' \
        '{type: "context", id: 7, parent: 6, kind: "instruction", module: "lib", address: "0x20"}' \
        '{type: "context", id: 8, parent: 7, kind: "unknown"}' '{type: "profile", id: 1}' \
        '({type: "value", profile: 1, metric: "t"} + ((3, 5, 7) | {context: ., value: .}))' |
        hpc-emitdb -d out
    is "$(db tree)" "1|main thread
2|main thread/f
4|main thread/f/:2
7|main thread/f/:2/lib+0x20
8|main thread/f/:2/lib+0x20/?"
    is "$(db values | last_fields '1|main thread/f|')" "3 8 8 15"
    is "$(db values | last_fields '1|main thread/f/:2|')" "5 5 5 12"
    db check
}

@test "what has no entry point shares the unknown entry with later partial call paths" {
    records '{type: "metric", name: "t"}' \
        '{type: "context", id: 1, parent: 0, kind: "function", name: "f"}' \
        '{type: "profile", id: 1}' '{type: "value", profile: 1, metric: "t", context: 1, value: 1}' \
        '{type: "context", id: 2, parent: 0, kind: "entry", name: "partial call paths"}' \
        '{type: "context", id: 3, parent: 2, kind: "function", name: "g"}' \
        '{type: "profile", id: 2}' '{type: "value", profile: 2, metric: "t", context: 3, value: 2}' |
        hpc-emitdb -d out
    is "$(db tree | paste -sd ' ')" "1|f 2|unknown entry 3|g"
    is "$(db summary | last_fields 'unknown entry|')" 3
    db check
}

@test "idle time belongs to the whole run and to no context" {
    records '{type: "metric", name: "t"}' \
        '{type: "context", id: 1, parent: 0, kind: "entry", name: "main thread"}' \
        '{type: "context", id: 2, parent: 1, kind: "placeholder", address: "0x4e6f416374767479"}' \
        '{type: "profile", id: 1}' \
        '({type: "value", profile: 1, metric: "t"} + ((1, 2) | {context: ., value: .}))' |
        hpc-emitdb -d out
    is "$(db tree)" "1|main thread"
    is "$(db summary | last_fields '-|')" "2 2 2 3"
}

@test "statistics are over the threads that reach the context" {
    stream_of '0.0 t f 2' '1.0 t f 6' '2.0 t f/g 4' '3.0 t h 9' | hpc-emitdb -M stats -d out
    is "$(db summary | grep '^f|t|execution' | cut -d '|' -f 4- | paste -sd ' ')" \
        "sum|12 count|3 squares|56 probe|3 min|2 max|6"
    is "$(db columns | grep '^f|.*|inclusive' | cut -d '|' -f 3,5 | paste -sd ' ')" \
        "Sum|12 Mean|4 StdDev|1.632993162 CfVar|0.4082482905 Min|2 Max|6"
    is "$(db columns | grep '^f|.*|exclusive' | last_fields f)" "8 2.666666667 2.494438258 0.9354143467 0 6"
    db check
}

@test "the deviation is also right for a reader that squares the squares again" {
    stream_of '0.0 t f 2' '1.0 t f 6' '2.0 t f/g 4' '3.0 t h 9' '0.0 u i -3' '1.0 u i -5' |
        hpc-emitdb -M normal -d out
    is "$(db viewer)" "$(db columns)"
    is "$(db viewer | grep '^i|u|.*|inclusive' | last_fields i)" "-8 -4 1 -0.25"
    lacks "$(db viewer)" nan
}

@test "the deviation of large costs is right for a reader with single precision" {
    stream_of '0.0 cycles f 2e15' '1.0 cycles f 6e15' '0.0 t f 1' '1.0 t f 4' | hpc-emitdb -M stats -d out
    db check
    for reader in columns viewer; do
        is "$(db $reader | last_fields 'f|cycles|StdDev|')" "2e+15 2e+15"
        is "$(db $reader | last_fields 'f|t|StdDev|')" "1.5 1.5"
    done
}

@test "metric names are stored as hpcviewer needs them, and come back as they were" {
    stream_of '0.0 TIME f 2' '0.0 time f 1' '0.0 µops f 4' | hpc-summarize --derive 'twice=2*${µops}' |
        hpc-emitdb -d out
    is "$(db values | grep '^1|f|.*|point|' | cut -d '|' -f 3,5 | sort | paste -sd ,)" \
        "$(printf '%s\n' 'time #2|1' '\xc2\xb5ops|4' 'TIME|2' | sort | paste -sd ,)"
    is "$(db columns | last_fields 'f|twice|')" "8 8"
    is "$(hpc-read out | total µops) $(hpc-read out | total time)" "4 1"
    is "$(hpc-read --json out | jq -r 'select(.formula).formula')" '2*${µops}'
}

@test "-M adds up, and none clears" {
    variants() {
        stream_of '0.0 t f 2' | hpc-emitdb -d out "$@"
        db columns | cut -d '|' -f 3 | uniq | paste -sd ' '
    }
    is "$(variants)" Sum
    is "$(variants -M extrema)" "Sum Min Max"
    is "$(variants -M none,extrema -M normal)" "Mean StdDev CfVar Min Max"
    is "$(variants -M stats -M none)" ""
}

@test "formula metrics are computed from the sums" {
    overlaid bytes-2024 | hpc-emitdb -d out
    is "$(db columns | last_fields '-|Bytes Leaked||inclusive')" 1508
    stream_of '0.0 t f 2' '1.0 t f/g 6' '1.0 u f 4' |
        hpc-summarize --derive 'r=-t/u + 1e-30*1e30' --derive 'same=t' --derive 'q=sqrt(max(r*r, 0))' |
        hpc-emitdb -d out
    is "$(db columns | last_fields 'f|r||')" "-1 0.5"
    is "$(db columns | last_fields 'f|same||')" "8 2"
    is "$(db columns | last_fields 'f|q||')" "1 0.5"
}

@test "a metric's visibility decides its scopes and columns" {
    stream_of '0.0 in f 1' '0.0 ex f 2' '0.0 off f 3' '0.0 gone f 4' |
        with_metric in '{show: "inclusive"}' | with_metric ex '{show: "exclusive"}' |
        with_metric off '{show: "hidden"}' | with_metric gone '{show: "invisible"}' >run
    hpc-emitdb -M stats -d out run
    db check
    is "$(db values | grep '^1|f|..|' | cut -d '|' -f 3,4 | paste -sd ' ')" \
        "in|point in|execution ex|point ex|function ex|lex_aware"
    is "$(db columns | grep '^f|.*|Sum' | cut -d '|' -f 2,4 | paste -sd ' ')" \
        "in|inclusive ex|exclusive off|inclusive off|exclusive"
    is "$(grep -c 'visible by default: false' out/metrics/default.yaml)" 1
    is "$(db summary | last_fields '-|gone|execution|sum')" 4
    contains "$(hpc-summarize --derive 'x=in+ex' run | hpc-emitdb -d out 2>&1)" "'x' is left out"
}

@test "addresses are not summed" {
    records '{type: "metric", name: "where", is_address: true}' '{type: "metric", name: "t"}' \
        '{type: "context", id: 1, parent: 0, kind: "variable", name: "v"}' '{type: "profile", id: 1}' \
        '{type: "value", profile: 1, metric: "where", context: 1, value: "0x7f00"}' \
        '{type: "value", profile: 1, metric: "t", context: 1, value: 2}' | hpc-emitdb -d out
    is "$(db values | cut -d '|' -f 3,5 | sort -u)" "t|2"
}

@test "a metric may first appear after some profiles" {
    cat <(stream_of '0.0 t f 1') <(stream_of '1.0 u f 2' '1.0 t g 4') | hpc-emitdb -d out
    is "$(db values | grep '|-|')" "1|-|t|execution|1
2|-|t|execution|4
2|-|u|execution|2"
    db check
}

@test "logical ids are given in order of first sight" {
    local node='{kind: "NODE", mode: 2, physical: .[0]}' core='{kind: "CORE", mode: 1, physical: .[1]}'
    records "([7, 5, 1], [3, 6, 2], [7, 6, 3], [7, 5, 4] | {type: \"profile\", id: .[2],
        tuple: [$node, $core, {kind: \"THREAD\", mode: 3, logical: .[2]}]})" | hpc-emitdb -d out
    is "$(db tuples)" "NODE=0/7|CORE=0/5|THREAD=1
NODE=1/3|CORE=0/6|THREAD=2
NODE=0/7|CORE=1/6|THREAD=3
NODE=0/7|CORE=0/5|THREAD=4"
    overlaid mpi-2020 | hpc-emitdb -d out
    is "$(db tuples | tail -n 1)" "NODE=0/7f0100|RANK=3|THREAD=2"
}

@test "names stay text in meta.db and in YAML" {
    local name=$'*a: "b" \\ #{\u00e9\u2028\U1f600' LC_ALL=C.UTF-8
    stream_of '0.0 t f 2' | jq -c --arg name "$name" '(.name, .metric, .metrics[]?) |=
        (if . == "t" or . == "f" then $name else . end) | del(.[] | nulls)' |
        hpc-emitdb -d out --title "$name"
    is "$(db title)" "$name"
    is "$(db columns | tail -n 1)" "$name|$name|Sum|exclusive|2"
}

@test "readable source files are copied, unless --no-source" {
    echo 'int main() {}' >'a b.c'
    stream_of '0.0 t f/:1 2' '0.0 t f/:2 2' |
        jq -c --arg file "$PWD/a b.c" 'if .line == 1 then .file = $file else . end' >run
    hpc-emitdb -d out run
    is "$(db files)" "1|src$(pwd -P)/a b.c
0|a.c"
    cmp 'a b.c' "out/src$(pwd -P)/a b.c"
    hpc-emitdb -d bare --no-source run
    is "$(db files bare | head -n 1)" "0|$PWD/a b.c"
    [ ! -e bare/src ]
}

@test "a stream without profiles or metrics gives an empty database" {
    records empty | hpc-emitdb -d out
    db check
    is "$(db tree)$(db summary)$(db columns)" ""
}

@test "summaries in the stream change nothing" {
    overlaid threads-2024 | hpc-emitdb -M stats -d plain
    overlaid threads-2024 | hpc-summarize | hpc-emitdb -M stats -d summarized
    diff -r plain summarized
}

@test "--traces writes what hpc-trace-rewrite would, with any number of threads" {
    overlaid mpi-2024 >stream
    hpc-trace-rewrite -f tracedb -d piped stream | hpc-emitdb -d piped
    for jobs in 1 3 64; do
        hpc-emitdb --traces -j $jobs -d out stream
        diff -r piped out
    done
    hpc-trace-rewrite -f tracedb -d piped stream >rewritten
    fails_with 1 "already been through hpc-trace-rewrite" hpc-emitdb --traces -d out rewritten
}
