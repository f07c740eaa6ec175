# Loaded by every test file: the built commands come first on PATH, and each test runs in an empty
# directory of its own.
# shellcheck disable=SC2034,SC2154 # the tests use these variables, and bats sets the others

bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${HPC_BUILD:-$ROOT/build}
DATA=$ROOT/tests/data
EXAMPLE=$ROOT/pipelines/example
PATH=$BUILD/bin:$PATH
export PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$ROOT/tests/lib

# A file with a setup of its own calls this first.
prepare_test() {
    set -o pipefail
    cd "$BATS_TEST_TMPDIR" || return
    watch_substitutions
}

setup() {
    prepare_test
}

# The shell drops the status of "$(COMMAND)" in an argument, and of <(COMMAND), so a command that
# crashed would pass for one that printed nothing. Subshells inherit bats' ERR trap: this extends
# it to note their failures, and teardown fails the test for them. Where a failure is meant, say
# "$(COMMAND || true)".
watch_substitutions() {
    local words
    eval "words=($(trap -p ERR))"
    # shellcheck disable=SC2064 # bats' handler is expanded now, and the rest when the trap runs
    trap "${words[2]}; note_failure \"\${BASH_SOURCE[0]}:\$LINENO: \$BASH_COMMAND\"" ERR
}

note_failure() {
    if ((BASH_SUBSHELL > 0)); then
        echo "failed in a subshell: $1" >>"$BATS_TEST_TMPDIR.failures"
    fi
}

teardown() {
    [[ ! -e $BATS_TEST_TMPDIR.failures ]] || { cat "$BATS_TEST_TMPDIR.failures" >&2 && false; }
}

# is ACTUAL EXPECTED
is() {
    [[ $1 == "$2" ]] || { printf 'got:      %.2000s\nexpected: %.2000s\n' "$1" "$2" >&2 && false; }
}

# is_close ACTUAL EXPECTED [RELATIVE_TOLERANCE]
is_close() {
    awk -v a="$1" -v b="$2" -v t="${3:-1e-9}" \
        'BEGIN { exit !(a ~ /^-?[0-9.]/ && (a - b) ^ 2 <= (t * b) ^ 2) }' || is "$1" "about $2"
}

# contains TEXT PART
contains() {
    [[ $1 == *"$2"* ]] || is "$1" "...$2..."
}

# lacks TEXT PART
lacks() {
    [[ $1 != *"$2"* ]] || is "$1" "no $2"
}

# fails_with STATUS MESSAGE_PART COMMAND...: exactly that status, so that a crash does not pass.
# Standard output is left in the file "failed.out", and the message in $message.
fails_with() {
    local expected=$1 part=$2 actual=0
    shift 2
    message=$("$@" 2>&1 >failed.out) || actual=$?
    is "status $actual: $message" "status $expected: $message" && contains "$message" "$part"
}

# total METRIC < STREAM: the sum of that metric's values.
total() {
    hpc-cat --check | METRIC=$1 awk -F '\t' '$1 == "total" && $2 == ENVIRON["METRIC"] { print $3 }'
}

# overlaid CASE: the stream of a case in tests/data, up to hpc-overlay.
overlaid() {
    hpc-read "$DATA/$1" | hpc-merge | hpc-overlay --foreign
}
