#!/usr/bin/env bats
# The README and the manual say what the product does.

load ../lib/helpers

@test "every example in the README and the manual gives what it shows" {
    for page in "$ROOT/README.md" "$ROOT"/man/*.[1-8]; do
        mkdir "${page##*/}"
        cp -r "$EXAMPLE" "${page##*/}/m"
        [[ $page != *tutorial* ]] || cp -r "$ROOT"/pipelines/tutorial/* "${page##*/}"
        ln -s "$ROOT/pipelines" "${page##*/}"
        (cd "${page##*/}" && "$ROOT/tests/lib/manual.py" examples "$page")
    done
}

@test "every command has a page with the options of its --help" {
    for command in "$BUILD"/bin/*; do
        "$ROOT/tests/lib/manual.py" options "$ROOT/man/${command##*/}.1"
    done
}

@test "every command gives the version" {
    for command in "$BUILD"/bin/*; do
        is "$("$command" -V)" "${command##*/} (hpc-filters) $(sed -n 's/^VERSION := //p' "$ROOT/Makefile")"
    done
}

@test "the README lists every manual page" {
    for page in "$ROOT"/man/*.[1-8]; do
        contains "$(cat "$ROOT/README.md")" "man/${page##*/}"
    done
}
