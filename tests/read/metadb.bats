#!/usr/bin/env bats
# hpc-read: meta.db databases, and what holds for every database
# shellcheck disable=SC2016,SC2154 # formulas have dollar signs, and fails_with sets $message

load ../lib/helpers
load ../lib/paths
load ../lib/metadb

DATABASES=$DATA/metadb

# copy CASE: hpcprof's database of that case, as "db".
copy() {
    rm -rf db && cp -r "$DATABASES/$1-2024" db && chmod -R u+w db
}

# poke FILE SECTION OFFSET LAYOUT VALUE: overwrites a number; a SECTION of -1 is the file's start.
poke() {
    python3 - "$@" <<'END'
import struct, sys
path, section, offset, layout, value = sys.argv[1:]
data = bytearray(open(path, "rb").read())
start = struct.unpack_from("<Q", data, 0x18 + 16 * int(section))[0] if section != "-1" else 0
struct.pack_into("<" + layout, data, start + int(offset, 0), int(value, 0))
open(path, "wb").write(data)
END
}

# sum_of THREADS [RECORD]...: a stream with one sum, which has 12 in f.
sum_of() {
    records '{type: "metric", name: "t"}' '{type: "context", id: 1, parent: 0, kind: "function", name: "f"}' \
        "{type: \"profile\", id: 1, sum_of: $1}" '{type: "value", profile: 1, context: 1, metric: "t", value: 12}' "${@:2}"
}

# figures < STREAM: the statistics of f, by way of both encodings before and after the summary.
figures() {
    hpc-cat | hpc-cat --json | hpc-summarize --json | hpc-cat | hpc-cat --json |
        jq -c 'select(.type == "summary" and .name == "f").inclusive | [.sum, .mean, .stddev, .min, .max]'
}

@test "a database gives the totals, threads and traces of its measurement" {
    is_close "$(hpc-read "$DATABASES/mpi-2024" | total 'REALTIME (sec)')" 6.505315
    is "$(hpc-read "$DATABASES/bytes-2024/meta.db" | total 'IO Bytes Written')" 10000000
    is "$(hpc-read --list "$DATABASES/mpi-2024" | cut -f 3-5,7)" "$(hpc-read --list "$DATA/mpi-2024" | cut -f 3-5,7)"
    is "$(hpc-read --list "$DATABASES/mpi-2024" | cut -f 2 | uniq)" "meta.db 4.0"
    is "$(hpc-read --json "$DATABASES/mpi-2024" | jq -r 'select(.type == "trace").encoding' | uniq -c | xargs)" "12 tracedb"
}

@test "a database gives the report of its measurement" {
    rounded() {
        hpc-report --json -n 0 --by "$rows" "$@" |
            jq -Sc '.rows[] | del(.pid) | walk(if type == "number" then . * 1e9 | round else . end)' | sort
    }
    for case in mpi threads; do
        for rows in function line loop rank thread; do
            diff <(rounded "$DATABASES/$case-2024") <(rounded --foreign "$DATA/$case-2024")
        done
    done
}

@test "a database that is read and written again keeps every cost and trace record" {
    for case in cxx mpi threads; do
        hpc-prof -f metadb -o $case "$DATABASES/$case-2024"
        db check $case
        diff <(db costs $case) <(db costs "$DATABASES/$case-2024")
        diff <(db samples $case) <(db samples "$DATABASES/$case-2024")
    done
}

@test "by way of experiment.xml the traces stay, and are named by rank and thread" {
    hpc-prof -f xml --metric-db yes -o xml "$DATABASES/mpi-2024"
    [ -f xml/trace-000003-002-007f0100-0-0.hpctrace ]
    hpc-prof -f metadb -o back xml
    is_close "$(hpc-read back | total 'REALTIME (sec)')" 6.505315
    diff <(db samples back | cut -d '|' -f 2 | sort) <(db samples "$DATABASES/mpi-2024" | cut -d '|' -f 2 | sort)
}

@test "a window of time is the same from trace.db" {
    window() {
        hpc-load --foreign "$1" | hpc-filter --time 0.1:0.3 | total 'TRACED TIME (sec)'
    }
    is_close "$(window "$DATABASES/mpi-2024")" "$(window "$DATA/mpi-2024")"
}

@test "own costs come back on functions, loops and lines, also where children cancel" {
    stream_of '0.0 t f 1' '0.0 t f/@2 2' '0.0 t f/@2/:3 4' '0.0 t f/@2/:3/+g/:5 8' '0.0 t h/:1 3' '0.0 t h/:2 -3' >stream
    for show in shown inclusive exclusive; do
        with_metric t "{show: \"$show\"}" <stream | hpc-emitdb -d $show
        is "$(hpc-read $show | paths | sed 's/, h 0//')" "$(paths <stream)"
        is "$(hpc-read --json $show | jq -r 'select(.type == "metric") | .show // "shown"')" $show
    done
}

@test "metrics come in the order of default.yaml, with its formulas" {
    is "$(hpc-read --json "$DATABASES/bytes-2024" | jq -r 'select(.type == "metric") | .formula // .name')" \
        "$(hpc-read --json "$DATA/bytes-2024" | jq -r 'select(.type == "metric") | .formula // .name')"
    is "$(hpc-load --json "$DATABASES/bytes-2024" |
        jq 'select(.context == 0 and .metric == "Bytes Leaked").inclusive.sum')" 1508
}

@test "default.yaml may have headings, merge keys and infix formulas" {
    stream_of '0.0 a f 6' '0.0 b f 2' | hpc-emitdb -d db
    cat >db/metrics/default.yaml <<'END'
inputs: [&a {metric: a, scope: execution}, &b {<<: *a, metric: b}, &most {<<: *a, combine: max}]
roots:
  - name: Heading
    variants: {Sum: {formula: first}}
    children:
      - {name: Renamed, description: Of b, visible by default: false, variants: {Sum: {formula: {inclusive: *b}}}}
      - {name: ratio, variants: {Sum: {formula: {inclusive: [4*, [*a, -, *b], /, {sqrt: [16]}]}}}}
      - {name: peak, variants: {Max: {formula: {inclusive: [2*, *most]}}}}
      - &loop {name: loop, children: [*loop], variants: {Sum: {formula: {inclusive: &again [*again, *again]}}}}
END
    hpc-load --json db >stream 2>warnings
    is "$(jq -r 'select(.type == "metric") | "\(.name) \(.show)"' stream | paste -sd ,)" "b hidden,a invisible,ratio inclusive"
    is "$(jq 'select(.context == 0 and .metric == "ratio").inclusive.sum' stream)" 4
    contains "$(cat warnings)" "'peak' of metrics/default.yaml is left out"
    contains "$(cat warnings)" "'loop' of metrics/default.yaml is left out"
}

@test "without default.yaml the costs are read, and a damaged one is an error" {
    copy bytes
    echo 'roots: [*nowhere' >db/metrics/default.yaml
    fails_with 1 "default.yaml: line 1: damaged" hpc-read db
    rm -r db/metrics
    is "$(hpc-read db 2>warnings | total 'IO Bytes Written')" 10000000
    contains "$(cat warnings)" "any metrics that are formulas"
}

@test "hpc-merge and hpc-overlay pass a database on unchanged, whatever the number of threads" {
    hpc-read -j 1 "$DATABASES/mpi-2024" >expected
    hpc-read -j 5 "$DATABASES/mpi-2024" | hpc-merge | hpc-overlay | cmp - expected
    contains "$(hpc-overlay --agent pthread expected 2>&1 >/dev/null)" "not on a database"
}

@test "shards share out the profiles" {
    for shard in 0 1 2 3 4; do
        hpc-load --shard $shard/5 -o $shard.cct "$DATABASES/mpi-2024"
    done
    is "$(hpc-merge ./?.cct | hpc-cat --check | grep ^profiles | cut -f 2)" 12
    is_close "$(hpc-merge ./?.cct | total 'REALTIME (sec)')" 6.505315
}

@test "each database is a run and is read once, and a group renames its formulas too" {
    copy bytes
    is "$(hpc-read --names db db/meta.db)" "$(pwd -P)/db/meta.db"
    hpc-read --json db "$DATABASES/bytes-2024" db/meta.db >both
    is "$(total 'IO Bytes Written' <both)" 20000000
    is "$(jq -r 'select(.type == "profile").run' both | uniq | wc -l)" 2
    is "$(hpc-read --json --group g db | jq -r 'select(.formula).formula')" '${g.Bytes Allocated}-${g.Bytes Freed}'
}

@test "two runs in one database stay two, unless --run joins them" {
    cp -r "$DATA/mpi-2024" again
    hpc-prof --foreign -f metadb -o db "$DATA/mpi-2024" again
    ranks() {
        hpc-read -q --json "$@" | jq -c 'select(.type == "profile") | [.run, .rank]' | sort -u | wc -l
    }
    is "$(ranks db) $(ranks --run one db)" "8 4"
}

@test "a database and a measurement are read together, or apart and then merged" {
    hpc-read "$DATABASES/bytes-2024" "$DATA/bytes-2024" | hpc-overlay --foreign | hpc-report --csv >together
    hpc-report --foreign --csv "$DATABASES/bytes-2024" "$DATA/bytes-2024" | cmp - together
    hpc-load -o a.cct "$DATABASES/bytes-2024"
    hpc-load --foreign -o b.cct "$DATA/bytes-2024"
    is "$(hpc-merge a.cct b.cct | total 'IO Bytes Written')" 20000000
}

@test "sources come from src/, and from nowhere else" {
    here=$(pwd -P)
    for name in kept gone linked; do echo "old $name" >$name.c; done
    records '{type: "metric", name: "t"}' '{type: "profile", id: 1}' \
        "([\"$here/kept.c\", \"$here/gone.c\", \"$here/linked.c\", \"../../secret.c\"] | to_entries[] |
            {type: \"context\", id: (.key + 1), parent: 0, kind: \"function\", name: \"f\", file: .value, line: 1},
            {type: \"value\", profile: 1, context: (.key + 1), metric: \"t\", value: 1})" | hpc-emitdb -d db
    echo new >kept.c
    echo secret >secret.c
    rm "db/src$here/gone.c"
    ln -sf "$here/secret.c" "db/src$here/linked.c"
    for format in metadb xml; do
        hpc-prof -f $format -o $format db
        is "$(find $format/src ! -type d)" "$format/src$here/kept.c"
        is "$(cat "$format/src$here/kept.c")" "old kept"
    done
    cd db # where --source names no file of this machine
    contains "$(hpc-report --source kept.c .)" "old kept"
    lacks "$(hpc-report --source gone.c . 2>&1 || true)" "old gone"
    lacks "$(hpc-report --source linked.c . 2>&1 || true)" secret
}

@test "a sum of threads has no spread but the one that it stores" {
    spread='{type: "spread", profile: 1, context: 1, metric: "t", sum: 12, squares: 80, least: 4, greatest: 8}'
    is "$(sum_of 0 | figures)" "[12,null,null,null,null]"
    is "$(sum_of 2 | figures)" "[12,6,null,null,null]"
    is "$(sum_of 2 "$spread" | figures)" "[12,6,2,4,8]"
    is "$(sum_of 4 "$spread" | figures | jq -c '.[3:]')" "[0,8]"
    is "$(sum_of 3 "$spread" | figures | jq -c '.[3:]')" "[null,8]"
    is "$(sum_of 2 "$spread" | jq -c 'if .type == "value" then .value = 6 else . end' | figures)" "[6,3,null,null,null]"
}

@test "a sum of threads stays one in meta.db, which then offers no statistics" {
    sum_of 64 '{type: "profile", id: 2, rank: 3, metrics: []}' | hpc-emitdb -M stats -d db 2>warnings
    contains "$(cat warnings)" "offers only sums"
    is "$(db tuples db | head -n 1)" "NODE=0/0|SUMMARY=64"
    is "$(db columns db | cut -d '|' -f 3 | uniq)" Sum
    is "$(hpc-read --json db | jq -c 'select(.type == "profile") | [.sum_of, .metrics]' | xargs)" "[64,[t]] [null,[]]"
}

@test "the draft of 2022 and other major versions are refused by name" {
    copy mpi && poke db/meta.db 2 0x0c B 24
    fails_with 1 "meta.db: this is the draft of meta.db from early 2022" hpc-read db
    copy mpi && poke db/profile.db -1 0x0e B 5
    fails_with 1 "profile.db: it has version 5.0" hpc-read db
    copy mpi && poke db/meta.db -1 0x0f B 7
    is "$(hpc-read --list db | cut -f 2 | uniq)" "meta.db 4.7"
}

@test "an entry point, a kind and a relation of a later version are read" {
    records '{type: "metric", name: "t"}' '{type: "profile", id: 1}' \
        '{type: "context", id: 1, parent: 0, kind: "entry", name: "application thread"}' \
        '{type: "context", id: 2, parent: 1, kind: "function", name: "f", module: "app"}' \
        '{type: "context", id: 3, parent: 2, kind: "line", file: "a.c", line: 7}' \
        '(2, 3 | {type: "value", profile: 1, context: ., metric: "t", value: .})' | hpc-emitdb -d db
    poke db/meta.db 3 0x24 H 9
    for record in 0x30 0x58; do
        poke db/meta.db 3 $((record + 0x15)) H 0x0909
    done
    is "$(hpc-read --json db | jq -c 'select(.type == "context" and .id > 1) | [.kind, .name // .line, .relation]' | xargs)" \
        "[placeholder,application thread,called] [function,f,called] [line,7,enclosed]"
    is "$(hpc-read db | total t)" 5
}

@test "a database that has instructions below its lines keeps them in meta.db, and warns in XML" {
    hpc-load --foreign --json "$DATA/mpi-2024" | jq -c 'if .type == "stream" then .database = true else . end' |
        hpc-emitdb --traces -d db
    db check db
    contains "$(db tree db | tail -n 1)" "+0x"
    hpc-prof -f metadb -o again db
    hpc-prof -f metadb -o shared --launcher 'xargs -n 1' --shards 3 db
    for copy in again shared; do
        db check $copy
        diff <(db costs db) <(db costs $copy)
    done
    contains "$(hpc-prof -f xml -o xml db 2>&1)" "cannot hold this database's instructions"
    hpc-prof -f metadb -o back xml
    lacks "$(db tree back | grep ':[0-9]*/[^/]*+0x[0-9a-f]*/' || true)" "mpi+0x"
}

@test "a file that is cut or missing is named" {
    for file in meta.db profile.db trace.db; do
        for size in 0 20 -1000 -1; do
            copy mpi && truncate -s $size db/$file
            fails_with 1 "$file: cut short" hpc-read db
        done
    done
    copy mpi && rm db/profile.db
    fails_with 1 "profile.db: No such file" hpc-read db
}

@test "impossible pointers and counts are errors" {
    while read -r file section offset layout value part; do
        copy mpi && poke "db/$file" "$section" "$offset" "$layout" "$value"
        fails_with 1 "$part" hpc-read db
        contains "$message" "$file"
    done <<'END'
meta.db -1 0x40 Q 0xffffffffffff past its own end
meta.db 0 0 Q 1 the general properties
meta.db 2 8 I 1000000 the metrics
meta.db 3 8 H 500 the tree
meta.db 3 8 H 1 do not add up
meta.db 6 8 I 1 the functions
meta.db 7 8 I 1 the tree
profile.db 0 8 I 5 the table of profiles
profile.db 0 0x40 Q 0 impossible index
profile.db 0 0x48 Q 0xffffffff past its own end
profile.db 0 0x60 Q 0 the identifiers
trace.db 0 0x20 I 99 the table of traces
trace.db 0 0x30 Q 1 the table of traces
END
}

@test "a changed value is an error, and --skip-damaged goes on without its thread" {
    stream_of '0.0 t f/:1 1.25' '0.0 t f/:2 2' '1.0 t f/:1 4' | hpc-emitdb -d whole
    # The second 1.25 in the file is the line's value in the scope "function".
    at=$(LC_ALL=C grep -abPo '\xf4\x3f' whole/profile.db | LC_ALL=C sed -n '2s/:.*//p')
    cp -r whole db && poke db/profile.db -1 "$at" B 0xf8
    fails_with 1 "rank 0, thread 0: damaged: the values of 't' do not add up" hpc-read db
    is "$(hpc-read -q --skip-damaged db | total t)" 4
}
