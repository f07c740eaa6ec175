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

@test "a moved installation works without PATH: scripts, launcher and hpc.mk" {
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
    [[ -x pipelines/hpc-prof && -f tools/hpc-read.c && ! -e build ]]
    make -s dist
    diff <(tar -tzf build/*.tar.gz | sort) <(tar -tzf "$BATS_FILE_TMPDIR"/build/*.tar.gz | sort)
}
