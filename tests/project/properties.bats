#!/usr/bin/env bats
# What must hold for every tree, tried on seeded random ones.

load ../lib/helpers

holds() {
    "$ROOT/tests/lib/properties.py" "$1" {1..8}
}

@test "every stage keeps each profile's totals" {
    holds stages_keep_totals
}

@test "no child exceeds its parent" {
    holds no_child_exceeds_its_parent
}

@test "inclusive sums equal those of a plain walk up the tree" {
    holds sums_match_a_plain_walk
}

@test "merging is associative" {
    holds merging_is_associative
}

@test "the encodings round-trip" {
    holds encodings_round_trip
}

@test "folding leaves no function twice on a path" {
    holds folding_leaves_no_recursion
}

@test "-j changes no byte of a stream or a database" {
    for jobs in 1 2 7; do
        hpc-load -j $jobs --foreign "$EXAMPLE" -o $jobs.cct
        hpc-prof -j $jobs --foreign -M stats -o db$jobs "$EXAMPLE"
        hpc-prof -j $jobs --foreign -M stats -f xml --metric-db yes -o xml$jobs "$EXAMPLE"
        cmp 1.cct $jobs.cct
        diff -r db1 db$jobs
        diff -r xml1 xml$jobs
    done
}

# Streams that no measurement would give: any context under any other, wild values and names.
holds_for_odd_streams() {
    # shellcheck disable=SC2086 # a list of words
    "$ROOT/tests/lib/odd_properties.py" "$1" ${ODD_SEEDS:-1 3 5 6 8 61}
}

@test "every filter takes an odd stream, and keeps its totals" {
    holds_for_odd_streams filters
}

@test "an odd stream gives a sound experiment.xml with its totals" {
    holds_for_odd_streams xml_databases
}

@test "an odd stream gives a sound meta.db with its totals" {
    holds_for_odd_streams meta_databases
}

@test "every report of an odd stream is well formed, and has its totals" {
    holds_for_odd_streams reports
}

@test "every export of an odd stream is well formed, and has its totals" {
    holds_for_odd_streams exported
}
