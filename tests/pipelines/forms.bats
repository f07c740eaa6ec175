#!/usr/bin/env bats
# One run gives one verdict, as a measurement, a stream or a database. With CORPUS set to a
# directory, every CORPUS/*/measurements is compared too.

load ../lib/helpers
load ../lib/known

# What every form keeps: the activities, the costliest own code, and the timeline's shares.
shares() {
    hpc-report -q --foreign --json "$1" | jq -c '[(.activities[] | select(.exclusive_percent > 1) | .name, (.exclusive_percent | round)),
        (.own_code | map(select(.exclusive_percent > 5).name) | sort)]'
    { hpc-report -q --foreign --timeline "$1" 2>/dev/null || true; } | tail -n 1 | grep -oE '[A-Za-z]+ [0-9]{2,}' | sort | paste -sd ' ' || true
}

# What needs the costs of each thread too.
verdict() {
    hpc-report -q --foreign --json "$1" | jq -c '[.threads, .ranks, .runs, .idle_threads,
        (.elapsed, .parallel_efficiency | if . then . * 10 | round else . end), (.findings[] | .rule, .function, .line)]'
}

same_in_every_form() {
    rm -rf stream metadb xml sums
    hpc-load -q --foreign "$1" -o stream
    hpc-prof -q --foreign -f metadb -o metadb "$1"
    hpc-prof -q --foreign -f xml --metric-db yes -o xml "$1"
    hpc-prof -q --foreign -f xml -o sums "$1"
    local form expected
    expected="$(shares "$1") $(verdict "$1")"
    for form in stream metadb xml; do
        is "$1 $form $(shares $form) $(verdict $form)" "$1 $form $expected"
    done
    # The sum has no thread's exact time, by which to draw its trace.
    is "$1 sums $(shares sums | tr -d 0-9)" "$1 sums $(shares "$1" | tr -d 0-9)"
    is "$1 sums $(shares sums | head -n 1)" "$1 sums $(shares "$1" | head -n 1)"
}

@test "measurements give one verdict in every form" {
    for run in "$DATA"/{mpi-2020,mpi-2024,threads-2024} "$ROOT/pipelines/example"; do
        same_in_every_form "$run"
    done
}

@test "runs with a known flaw give one verdict in every form" {
    for case in late-openmpi-c serial-libgomp-c; do
        known "$case" >"$case.cct"
        same_in_every_form "$case.cct"
    done
}

@test "the processes of a script gain no ranks and no imbalance in a database" {
    mkdir script
    cp -r "$DATA"/serial-2024/* "$DATA"/cxx-2024/* "$DATA"/recursion-2024/* script
    rm script/*.hpctrace
    same_in_every_form script
    is "$(hpc-report --json xml | jq -c '[.ranks, .parallel_efficiency != null and .findings != []]')" "[1,false]"
}

@test "the corpus gives one verdict in every form" {
    [[ ${CORPUS:-} ]] || skip "CORPUS is not set"
    for run in "$CORPUS"/*/measurements; do
        same_in_every_form "$run"
    done
}
