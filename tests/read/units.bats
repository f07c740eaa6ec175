#!/usr/bin/env bats
# Runs whose clocks differ in their units, and runs without samples.

load ../lib/helpers
load ../lib/read

# run_with DIRECTORY METRIC VALUE
run_with() {
    write_profiles <<EOF
sparse("$1/a.hpcrun", Epoch([SPARSE_ROOT, Node(4, 2, 1, 16, [$3])], [Metric("$2", format=REAL)]))
EOF
}

@test "both spellings of a unit are one metric" {
    run_with old 'CPUTIME (sec)' 2.0
    run_with new 'CPUTIME (s)' 2.0
    is "$(hpc-load --foreign old new | records metric .name)" 'CPUTIME (s)'
    is "$(hpc-load --foreign old new | total 'CPUTIME (s)')" 4
}

@test "one clock in two units adds up in the unit that comes first" {
    run_with a 'CPUTIME (sec)' 2.0
    run_with b 'CPUTIME (usec)' 3e6
    is "$(hpc-load --foreign a b | records metric .name)" 'CPUTIME (sec)'
    is_close "$(hpc-load --foreign a b | total 'CPUTIME (sec)')" 5
    is_close "$(hpc-merge <(hpc-read --json b) <(hpc-read --json a) | total 'CPUTIME (usec)')" 5e6
    contains "$(hpc-report --foreign a b)" "5.000 s"
}

@test "groups and other times keep their units" {
    run_with a 'CPUTIME (sec)' 2.0
    run_with b 'CPUTIME (usec)' 3e6
    is "$(hpc-merge <(hpc-read --group A a) <(hpc-read --group B b) | total 'B.CPUTIME (usec)')" 3000000
    run_with c 'GKER (sec)' 2.0
    run_with d 'GKER (usec)' 3.0
    is "$(hpc-read c d | hpc-merge | total 'GKER (usec)')" 3
}

@test "statistics in different units are not joined" {
    run_with a 'CPUTIME (sec)' 2.0
    run_with b 'CPUTIME (usec)' 3e6
    for run in a b; do hpc-load --foreign $run | hpc-summarize --drop-profiles >$run.cct; done
    fails_with 1 "in another unit" hpc-summarize a.cct b.cct
}

@test "a run without samples gets a warning, and an empty shard of another does not" {
    run_with m 'CPUTIME (sec)' 0.0
    contains "$(hpc-load --foreign m 2>&1 >m.cct)" "there are no samples"
    contains "$(hpc-prof --foreign -o db m 2>&1)" "there are no samples"
    contains "$(hpc-report --foreign m 2>&1 >/dev/null)" "there are no samples"
    run_with full 'CPUTIME (sec)' 1.0
    for shard in 0/2 1/2; do
        is "$(hpc-read --shard $shard full | hpc-merge 2>&1 >/dev/null)" ""
    done
    is "$(hpc-prof --foreign -f xml -o groups m full 2>&1)" ""
    local tasks=(--foreign -f metadb --launcher 'xargs -n 1' --shards 2)
    contains "$(hpc-prof "${tasks[@]}" -o spread m 2>&1)" "there are no samples"
    is "$(hpc-prof "${tasks[@]}" -o spread-full full 2>&1)" ""
}
