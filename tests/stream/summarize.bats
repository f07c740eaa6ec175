#!/usr/bin/env bats
# hpc-summarize
# shellcheck disable=SC2016 # formulas have dollar signs

load ../lib/helpers
load ../lib/paths

# summary CONDITION FIELDS < STREAM
summary() {
    hpc-summarize --json "${@:3}" | jq -c "select(.type == \"summary\" and $1) | [$2]"
}

@test "statistics are over all profiles, zeros included" {
    is "$(stream_of '0.0 t f 2' '1.0 t f 6' '2.0 t g 1' '3.0 t - 0' |
        summary '.name == "f"' '.inclusive | .sum, .mean, .stddev * .stddev * 1e6 + 0.5 | floor')" \
        "[8,2,6000000]"
    is "$(stream_of '0.0 t f 2' '1.0 t f 6' '2.0 t g 1' |
        summary '.name == "f"' '.inclusive | .min, .max, .count, .least')" "[0,6,2,2]"
    is "$(stream_of '0.0 t f 2' '1.0 t f 6' |
        summary '.name == "f"' '.exclusive | .min, .stddev, .cfvar')" "[2,2,0.5]"
}

@test "only the profiles that measure a metric count for it" {
    is "$(stream_of '0.0 t f 2' '1.0 t f 4' '2.0 u f 9' |
        summary '.context == 0' '.metric, .profiles, .inclusive.mean' | tr -d '\n')" \
        '["t",2,3]["u",1,9]'
}

@test "equal values have a deviation of exactly 0" {
    is "$(stream_of {0..6}'.0 t f 0.1' |
        summary '.name == "f"' '.inclusive | .stddev, .cfvar, .mean == .max')" "[0,0,true]"
}

@test "a metric without any cost has totals of 0" {
    is "$(stream_of '0.0 t - 0' | summary '.context == 0' '.inclusive[]')" "[0,0,0,0,0,0,0]"
}

@test "exclusive cost passes through lines and loops, but not through calls" {
    stream_of '0.0 t f/:1 1' '0.0 t f/@2/:3 2' '0.0 t f/@2/@4/:5 4' '0.0 t f/@2/:6/g/:7 8' \
        '0.0 t f/@2/:8/+h/:9 16' >run
    costs='.inclusive.sum, .exclusive.sum'
    is "$(summary '.name == "f"' "$costs" <run)" "[31,7]"
    is "$(summary '.line == 2' "$costs" <run)" "[30,2]"
    is "$(summary '.line == 6' "$costs" <run)" "[8,0]"
    is "$(summary '.name == "h"' "$costs" <run)" "[16,16]"
}

@test "each profile is propagated before any statistic" {
    is "$(stream_of '0.0 t f/a 3' '0.0 t f/b 1' '1.0 t f/a 1' '1.0 t f/b 3' |
        summary '.name == "f"' '.inclusive | .min, .max')" "[4,4]"
}

@test "Bytes Leaked is 500 in every generation" {
    for year in 2019 2020 2024; do
        contains "$(overlaid bytes-$year |
            summary '.metric == "Bytes Leaked" and .kind == "function"' '.inclusive.sum')" "[500]"
    done
}

@test "return counts belong to functions" {
    is "$(overlaid retcnt-2020 | hpc-summarize --json | jq -sc 'map(select(.metric == "RETCNT"
        and .type == "summary" and .exclusive.sum > 0) | [.kind, .exclusive.sum]) | unique')" \
        '[["function",1],["function",5],["function",20]]'
}

@test "--derive is evaluated on sums, not summed" {
    stream_of '0.0 ins f 10' '0.0 cyc f 10' '1.0 ins f 50' '1.0 cyc f 10' '1.0 ins g 7' >run
    is "$(summary '.metric == "ipc" and .name' '.name, .inclusive.sum' --derive 'ipc=${ins}/cyc' <run)" \
        '["f",3]'
}

@test "#N is refused where --shard may have changed what it means" {
    mkdir m
    cp "$DATA"/{serial,threads}-2024/*.hpcrun m
    for option in shard block; do
        for part in 0 1 2; do hpc-read --$option $part/3 m; done | hpc-merge | hpc-overlay -q --foreign >$option
    done
    fails_with 1 "name the metric" hpc-summarize --derive 'x=#1' shard
    is "$(summary '.metric == "x" and .context == 0' .inclusive.sum --derive 'x=#1' <block)" \
        "$(hpc-load -q --foreign m | summary '.metric == "x" and .context == 0' .inclusive.sum --derive 'x=#1')"
    hpc-load --foreign --shard 0/2 --derive 'x=#0' -o alike "$DATA/mpi-2024"
}

@test "a bad formula is refused" {
    stream_of '0.0 t f 1' >run
    fails_with 2 "NAME=FORMULA" hpc-summarize --derive t run
    fails_with 2 "expected" hpc-summarize --derive 'x=t+' run
    fails_with 1 "'u', which is no metric" hpc-summarize --derive 'x=u' run
    fails_with 1 "already defined" hpc-summarize --derive 't=2*t' run
    for fields in '{is_address: true}' '{combine: "max"}'; do
        jq -c "if .type == \"metric\" then . + $fields else . end" run >unsummed
        fails_with 1 "'t' does not add up" hpc-summarize --derive 'x=1+t' unsummed
    done
}

@test "summarizing again changes nothing" {
    overlaid threads-2024 | hpc-summarize -o once
    hpc-summarize once | cmp - once
    hpc-summarize --drop-profiles once -o dropped
    hpc-summarize dropped | cmp - dropped
}

@test "--drop-profiles keeps the totals, and what needs profiles refuses it" {
    stream_of '0.0 t f 1' '1.0 t f 2' | hpc-summarize --drop-profiles -o dropped
    is "$(total t <dropped)" 3
    lacks "$(hpc-cat --json dropped)" '"type":"value"'
    fails_with 1 "--drop-profiles" hpc-filter --rank 0 dropped
}

@test "a stream of the wrong stage is told which filters it lacks" {
    hpc-read "$DATA/serial-2024" -o read.cct
    fails_with 1 "must first go through hpc-merge | hpc-overlay" hpc-summarize read.cct
}

@test "summaries that an edit has outdated are never used" {
    stream_of '0.0 t f 1' | hpc-summarize --json | jq -c 'if .value then .value = 2 else . end' >stale
    fails_with 1 "run hpc-summarize again" hpc-emitxml stale
}
