# What the tests of hpc-load, hpc-prof and of hpc.mk share.
# shellcheck disable=SC2034,SC2154 # the tests use these variables, and helpers.bash sets the others

EXAMPLE_TOTAL=9.30626
CPUTIME='CPUTIME (sec)'

# The make that runs the suite must not pass its options and variables on.
unset MAKEFLAGS MFLAGS MAKELEVEL

# Everything in the working directory, hidden files too, on one line.
listing() {
    find "${1:-.}" -mindepth 1 -maxdepth 1 -printf '%f\n' | LC_ALL=C sort | xargs -d '\n'
}

# eventually COMMAND...: waits until the command succeeds. The limit only ends a test that hangs.
eventually() {
    local attempt
    for ((attempt = 0; attempt < 12000; attempt++)); do
        "$@" && return
        sleep 0.05
    done
    false
}

# exists PATTERN
exists() {
    compgen -G "$1" >/dev/null
}

# statistics < STREAM: every summary without its context's number, to 9 digits and sorted.
statistics() {
    hpc-cat --json | jq -r 'select(.type == "summary") |
        [.metric, .kind, .name, .file, .line, .address,
         (.inclusive, .exclusive | .sum, .min, .max, .stddev)] | @tsv' |
        awk -F '\t' -v OFS='\t' '{ for (i = 7; i <= NF; i++) $i = sprintf("%.9g", $i * (1 + 3e-13)) } 1' |
        sort
}

# damaged_copy DIRECTORY: the example with two profiles that a killed job could have left.
damaged_copy() {
    cp -r "$EXAMPLE" "$1"
    truncate -s 0 "$1"/lulesh-000002-000-*.hpcrun
    truncate -s 500 "$1"/lulesh-000005-000-*.hpcrun
}
