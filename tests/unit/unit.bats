#!/usr/bin/env bats
# The programs in tests/unit.

load ../lib/helpers

@test "every unit test passes" {
    for source in "$ROOT"/tests/unit/*.c; do
        "$BUILD/unit/$(basename "$source" .c)"
    done
}
