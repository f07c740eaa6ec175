#!/usr/bin/env bats
# What must hold for every tree, tried on seeded random ones.

load helpers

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
