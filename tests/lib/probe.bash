# Builds the programs in tests/probe/programs as a user would, and reads their profiles.
# shellcheck disable=SC2034,SC2154 # the tests use these variables, and helpers.bash sets the others

export PKG_CONFIG_PATH=$BUILD/lib/pkgconfig
unset "${!HPCPROBE_@}" "${!OMPI_@}" "${!PMI@}" "${!MV2_@}" "${!PALS_@}" "${!ALPS_@}" "${!SLURM_@}"
SOURCES=$ROOT/tests/probe/programs
PROGRAMS=$BATS_FILE_TMPDIR

# A program needs the sanitizers that the library was built with.
SANITIZERS=$(nm -u "$BUILD/lib/libhpcprobe.a" | awk '
    /__asan_/ { found["address"] } /__tsan_/ { found["thread"] } /__ubsan_/ { found["undefined"] }
    END { for (name in found) printf "-fsanitize=%s ", name }')

# The library writes from a thread, and so does a child that was forked from several.
export TSAN_OPTIONS="die_after_fork=0 atexit_sleep_ms=0 ${TSAN_OPTIONS:-}"

without_sanitizers() {
    [[ -z $SANITIZERS ]] || skip "not with a sanitizer's run-time library"
}

# compile COMPILER OUTPUT SOURCE FLAG...
compile() {
    # shellcheck disable=SC2086
    "$1" -D_GNU_SOURCE -pthread $SANITIZERS -o "$2" "$SOURCES/$3" "${@:4}"
}

# build COMPILER OUTPUT SOURCE FLAG...: with debug information and the shared library.
build() {
    # shellcheck disable=SC2046
    compile "$@" -g $(pkg-config --cflags --libs hpcprobe)
}

# build_static COMPILER OUTPUT SOURCE FLAG...: with the static library.
build_static() {
    # shellcheck disable=SC2046
    compile "$@" $(pkg-config --static --libs hpcprobe | sed 's/-lhpcprobe/-l:libhpcprobe.a/')
}

# rows FILE: NAME, calls, calls made, exclusive and inclusive time, separated by tabs. Places are
# dropped, and a call path is written /main/f.
rows() {
    sed -E -n 's/ \[\{[^}]*\} \{[0-9,]*\}-\{[0-9,]*\}\]//g; s/^"\.TAU application => /"\//; s/ => /\//g
        s/^"(.*)" (\S+) (\S+) (\S+) (\S+) 0 GROUP=.*/\1\t\2\t\3\t\4\t\5/p' "$1"
}

# paths FILE: every call path and its calls, sorted.
paths() {
    rows "$1" | awk -F '\t' '/^\// { print $1, $2 }' | LC_ALL=C sort
}

# figure FILE NAME calls|made|exclusive|inclusive
figure() {
    local -A column=([calls]=2 [made]=3 [exclusive]=4 [inclusive]=5)
    rows "$1" | NAME=$2 awk -F '\t' -v at="${column[$3]}" '$1 == ENVIRON["NAME"] { print $at }'
}

# at_least ACTUAL LEAST
at_least() {
    awk -v a="$1" -v b="$2" 'BEGIN { exit !(a != "" && a + 0 >= b) }' || is "$1" "at least $2"
}

# adds_up FILE...: flat rows and call paths each sum to the root's time, to the nanosecond.
adds_up() {
    local file
    for file; do
        is "$(rows "$file" | awk -F '\t' '
            NR == 1 { flat = tree = $5 - $4; next }
            $4 < 0 || $5 < $4 { wrong++ }
            /^\// { tree -= $4; next }
            { flat -= $4 }
            END { print (NR > 0), flat ^ 2 < 1e-7, tree ^ 2 < 1e-7, wrong + 0 }')" "1 1 1 0" || return
    done
}

# files [DIRECTORY]: its entries on one line, hidden ones too.
files() {
    find "${1:-.}" -mindepth 1 -maxdepth 1 -printf '%f\n' | LC_ALL=C sort | paste -s -d ' '
}
