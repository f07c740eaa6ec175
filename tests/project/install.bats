load ../lib/helpers
load ../lib/pipelines

# The project's make, which takes the build as it is.
project_make() {
    make -s -C "$ROOT" -o all BUILD="$BUILD" "$@"
}

setup_file() {
    project_make install DESTDIR="$BATS_FILE_TMPDIR/stage" PREFIX=/opt/hpc
    export INSTALLED="$BATS_FILE_TMPDIR/moved 'here'"
    mv "$BATS_FILE_TMPDIR/stage/opt/hpc" "$INSTALLED"
}

@test "everything is installed under DESTDIR and PREFIX" {
    is "$(find "$BATS_FILE_TMPDIR/stage" ! -type d)" ""
    is "$(listing "$INSTALLED/bin")" "$(listing "$BUILD/bin")"
    is "$(find "$INSTALLED/share/man" -type f -printf '%f\n' | LC_ALL=C sort | xargs)" \
        "$(find "$ROOT/man" -name '*.[1-8]' -printf '%f\n' | LC_ALL=C sort | xargs)"
    diff -r "$INSTALLED/share/hpc-filters/example" "$EXAMPLE"
    diff -r "$INSTALLED/share/hpc-filters/jq" "$ROOT/pipelines/jq"
}

@test "a moved installation works without PATH: drivers, launcher and hpc.mk" {
    share=$INSTALLED/share/hpc-filters
    env PATH=/usr/bin:/bin "$INSTALLED/bin/hpc-prof" --launcher 'xargs -n 1' -o spread "$share/example"
    env PATH=/usr/bin:/bin make -s -f "$share/hpc.mk" MEASUREMENTS="$share/example" db
    is "$(listing spread)" "$(listing db)"
    is_close "$(total "$CPUTIME" <summarized.cct)" "$EXAMPLE_TOTAL"
}

@test "a copy of hpc.mk uses the tools on PATH" {
    cp "$INSTALLED/share/hpc-filters/hpc.mk" .
    contains "$(make -f hpc.mk MEASUREMENTS="$EXAMPLE" SHARDS=1 merged.cct)" "$(realpath "$BUILD")/bin"
}

@test "make demo makes a database, prints the report and names the flame graph" {
    demo=$PWD/demo
    project_make demo DEMO="$demo" >/dev/null
    project_make demo DEMO="$demo" >printed
    [[ -f $demo/database/meta.db && -s $demo/flame.html ]]
    contains "$(cat printed)" "$(hpc-load --foreign "$EXAMPLE" | hpc-report)"
    contains "$(tail -n 1 printed)" "$demo/flame.html"
}

@test "make dist packs the sources, and the unpacked tree packs the same" {
    project_make dist BUILD="$BATS_FILE_TMPDIR/build"
    tar -xzf "$BATS_FILE_TMPDIR"/build/hpc-filters-*.tar.gz
    is "$(listing)" "hpc-filters-$(hpc-read -V | cut -d ' ' -f 3)"
    cd hpc-filters-*
    [[ -x pipelines/stamp && -f tools/hpc-read.c && ! -e build ]]
    make -s dist
    diff <(tar -tzf build/*.tar.gz | sort) <(tar -tzf "$BATS_FILE_TMPDIR"/build/*.tar.gz | sort)
}

# complete_line WORD...: what bash offers for the last word.
complete_line() {
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    _hpc_filters "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}"
}

@test "bash completes every command's options and their choices" {
    # shellcheck source=tools/packaging/completion.bash
    source "$INSTALLED/share/bash-completion/completions/hpc-report"
    for command in "$BUILD"/bin/*; do
        contains "$(complete -p "${command##*/}")" "-o default -F _hpc_filters"
        is "$(complete_line "${command##*/}" --vers)" --version
    done
    is "$(complete_line hpc-prof -f m)" metadb
    is "$(complete_line hpc-prof --format = x)" xml
    is "$(complete_line hpc-read -o '')" ""
}

@test "a missing library is named" {
    fails_with 2 "the library no-such-module is missing" \
        make -s -C "$ROOT" BUILD="$PWD/build" MODULES='zlib no-such-module'
    [[ ! -e build ]]
}

@test "make deps installs the packages for tests and lint only with those targets" {
    wanted() { make -n -s -C "$ROOT" -o all -o test -o lint -o demo deps "$@" | grep 'for package in'; }
    contains "$(wanted demo)" libyajl-dev
    lacks "$(wanted demo)" bats
    contains "$(wanted test)" bats
    lacks "$(wanted test)" clang-tidy
    contains "$(wanted lint)" clang-tidy
    contains "$(wanted)" bats
    contains "$(wanted)" clang-tidy
}
